// What the passes share that carry the top of the shadow across a height map, away from the light.
#include "shadows/height_map.glsl"

uniform sampler2D heights;

out vec4 shadow_top;

// The way to the light, and for a lamp how far it is.
vec3 bearing()
{
  vec2 offset = height_map.light.xy - place_of(gl_FragCoord.xy) * height_map.light.w;
  float run = max(length(offset), 1e-6);
  return vec3(offset / run, run);
}

bool is_in_map(vec2 texel)
{
  vec2 to_edge = min(texel, height_map.size - texel);
  return min(to_edge.x, to_edge.y) > 0.49;
}

float height_at(vec2 texel)
{
#ifdef LAMP
  ivec2 first = clamp(ivec2(texel - 0.5), ivec2(0), ivec2(height_map.size) - 2);
  vec2 part = clamp(texel - 0.5 - vec2(first), 0.0, 1.0);
  vec4 four = vec4(texelFetch(heights, first, 0).x, texelFetch(heights, first + ivec2(1, 0), 0).x,
                   texelFetch(heights, first + ivec2(0, 1), 0).x, texelFetch(heights, first + 1, 0).x);
  bool is_whole = is_ground(min(min(four.x, four.y), min(four.z, four.w)));
  return is_whole ? mix(mix(four.x, four.y, part.x), mix(four.z, four.w, part.x), part.y) : EMPTY;
#else
  // A sun shines along the rows.
  return texelFetch(heights, ivec2(texel), 0).x;
#endif
}

// The height, here, of the ray that had `height` so many texels nearer to the light.
float carried(float height, float texels, vec3 to_light)
{
  float run = texels * height_map.texel;
  float left = to_light.z - run * height_map.light.w;
  if (!is_ground(height) || left <= 0.0) {
    return EMPTY;
  }
  return height - run * (height_map.light.z - height * height_map.light.w) / left;
}
