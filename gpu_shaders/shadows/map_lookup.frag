// Whether a shadow map has something between each point and the light.
#include "craters/offsets.glsl"
#include "shadows/cascade.glsl"
#include "shadows/shadow_map.glsl"

uniform sampler2D ground_normals;
// On a diced ground, the normals of its mesh.
uniform sampler2D drawn_normals;
uniform sampler2D distances;

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  vec4 position = receiver_at(pixel);
  bool is_object = position.w < 0.0;
  vec3 point = position.xyz + (is_object ? vec3(0.0) : ground_offset());
  float w = (shadow_map.from_ground * vec4(point, 1.0)).w;
  if (position.w == 0.0 || w <= 0.0) {
    discard;
  }
  // A surface that is in the map itself is looked up from just above it.
  vec3 normal = is_object ? texelFetch(ground_normals, pixel, 0).xyz : texelFetch(drawn_normals, pixel, 0).xyz;
  float clearance = 0.3 * w * (abs(dot(normal, shadow_map.across)) + abs(dot(normal, shadow_map.up)));
  clearance = is_object || shadow_map.bias.x > 0.5 ? clearance + shadow_map.bias.y : 0.0;
  vec4 mapped = shadow_map.from_ground * vec4(point + normal * clearance, 1.0);
  vec2 texel = mapped.xy / mapped.w;
  float weight = cascade_weight(point, texel, vec2(textureSize(distances, 0)));
  if (weight <= 0.0) {
    discard;
  }
  // A quadratic B-spline over nine texels, which hides their grid.
  vec2 part = fract(texel);
  vec3 columns = vec3(0.5 * (1.0 - part.x) * (1.0 - part.x), 0.5 + part.x * (1.0 - part.x), 0.5 * part.x * part.x);
  vec3 rows = vec3(0.5 * (1.0 - part.y) * (1.0 - part.y), 0.5 + part.y * (1.0 - part.y), 0.5 * part.y * part.y);
  // How its own distance changes from texel to texel, or a slope would shade itself.
  vec3 ray = ground.light.w > 0.5 ? (ground.light.xyz - point) / w : ground.light.xyz;
  vec2 slope = w * vec2(dot(normal, shadow_map.across), dot(normal, shadow_map.up));
  slope *= clearance > 0.0 ? 1.0 / max(dot(normal, ray), 0.1) : 0.0;
  float lit = 0.0;
  for (int i = 0; i < 9; i++) {
    ivec2 offset = ivec2(i % 3 - 1, i / 3 - 1);
    float nearest = texelFetch(distances, ivec2(texel) + offset, 0).x;
    float own = mapped.z + min(dot(slope, vec2(offset) + 0.5 - part), 0.0) - clearance;
    lit += columns[i % 3] * rows[i / 3] * step(own, nearest);
  }
  // An edge is about a pixel wide, whatever the size of a texel.
  float blur = clamp(0.5 * pixel_at(point) / (w * length(shadow_map.across)), 0.2, 0.5);
  visibility = vec4(vec3(smoothstep(0.5 - blur, 0.5 + blur, lit)), weight);
}
