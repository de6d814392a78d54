// Whether each point lies under the top of the ground's own shadow.
#include "craters/offsets.glsl"
#include "shadows/cascade.glsl"
#include "shadows/height_map.glsl"

uniform sampler2D ground_normals;
uniform sampler2D surface;
uniform sampler2D shadow_top;

vec2 texel_of(vec3 point)
{
  return (height_map.from_ground * vec4(point, 1.0)).xy / height_map.texel + 0.5 * height_map.size;
}

// The four texels round a place, as the first of them and the place's offset from it.
ivec2 first_of(vec2 texel, out vec2 part)
{
  ivec2 first = clamp(ivec2(texel - 0.5), ivec2(0), ivec2(height_map.size) - 2);
  part = clamp(texel - 0.5 - vec2(first), 0.0, 1.0);
  return first;
}

float between(vec4 four, vec2 part)
{
  return mix(mix(four.x, four.y, part.x), mix(four.z, four.w, part.x), part.y);
}

// Moves a point of the ground to where its shadow is to be read, and returns how well the map
// shows it. The map has only the top surface, and sees the limb of a round ground edge on.
float find_ground(inout vec3 point, vec3 drawn)
{
  vec2 part;
  ivec2 first = first_of(texel_of(point), part);
  vec4 heights;
  float lowest = -EMPTY;
  for (int i = 0; i < 4; i++) {
    vec4 own = texelFetch(surface, first + ivec2(i % 2, i / 2), 0);
    heights[i] = own.z;
    lowest = min(lowest, own.y - 4.0 * own.w);
  }
  vec3 normal = texelFetch(ground_normals, ivec2(gl_FragCoord.xy), 0).xyz;
  float facing = (height_map.from_ground * vec4(normal, 0.0)).z;
  bool is_under = (height_map.from_ground * vec4(drawn, 1.0)).z < lowest - 4.0 * height_map.texel;
  // Billboards show a hollow displaced by its depth, and its shadow has to go along.
  vec3 eye = towards_eye(point);
  vec3 slant = (eye - normal * dot(eye, normal)) * height_map.parallax;
  point += slant * min(between(heights, part), 0.0);
  return is_under ? 0.0 : mix(1.0, smoothstep(0.15, 0.3, facing), height_map.centre.w);
}

void main()
{
  vec4 position = receiver_at(ivec2(gl_FragCoord.xy));
  bool is_object = position.w < 0.0;
  vec3 drawn = position.xyz + (is_object ? vec3(0.0) : ground_offset());
  float weight = cascade_weight(drawn, texel_of(position.xyz), height_map.size);
  if (position.w == 0.0 || weight <= 0.0) {
    discard;
  }
  vec3 point = position.xyz;
  float strength = is_object ? 1.0 : find_ground(point, drawn);
  vec2 part;
  ivec2 first = first_of(texel_of(point), part);
  // Level ground lies this far out of the shadow of the next texel. No more counts, so that all
  // lit texels are alike.
  vec3 light = height_map.light.xyz - (height_map.from_ground * vec4(drawn, 1.0)).xyz * height_map.light.w;
  float clear = -height_map.texel * clamp(light.z / max(length(light.xy), 1e-6), 0.1, 2.0);
  // How far each texel lies under the top of the shadow, and the drawn mesh's height there.
  vec4 depths, floors;
  float lowest = 0.0;
  for (int i = 0; i < 4; i++) {
    vec4 own = texelFetch(surface, first + ivec2(i % 2, i / 2), 0);
    float top = texelFetch(shadow_top, first + ivec2(i % 2, i / 2), 0).x;
    depths[i] = is_ground(min(own.x, top)) ? max(top - own.x - own.w, clear) : clear;
    floors[i] = own.y;
    lowest = min(lowest, own.x);
  }
  float depth = between(depths, part) - 0.005 * height_map.texel;
  float pixel = pixel_at(drawn);
  float blur;
  if (is_object) {
    // It stands on the mesh, which may lack the crater that it is in.
    float height = (height_map.from_ground * vec4(drawn, 1.0)).z - between(floors, part);
    blur = clamp(depth, 1e-3 * pixel, pixel);
    depth = is_ground(lowest) ? depth - max(height, 0.0) : -pixel;
  }
  else {
    vec2 slope = vec2(mix(depths.y - depths.x, depths.w - depths.z, part.y),
                      mix(depths.z - depths.x, depths.w - depths.y, part.x));
    // The blur must not reach the lit texels.
    float clearest = -min(min(depths.x, depths.y), min(depths.z, depths.w));
    blur = max(min(0.6 * length(slope), clearest), 0.005 * height_map.texel);
  }
  visibility = vec4(vec3(1.0 - strength * smoothstep(-blur, blur, depth)), weight);
}
