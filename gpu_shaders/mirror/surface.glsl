// A mirror's material at a place, from the maps of mirror/viewport/material_bake.py. Each texture
// holds two side by side:
//   reflectance: its colour seen head-on, and the share of metal
//   gloss: the normal along the two axes, the roughness, and the reflectance seen edge-on, by which
//     those three are multiplied. Under a layered finish the fourth is the material's alpha.
#include "mirror/finish.glsl"

uniform sampler2D maps_0;
uniform sampler2D maps_1;
uniform sampler2D maps_2;
uniform sampler2D maps_3;

// The two maps are the first two columns of `sum`. The third is the share that is filled so far.
mat4 with_map(mat4 sum, sampler2D maps, int index, vec2 place)
{
  vec4 window = finish.windows[index];
  vec2 uv = (place - window.xy) / (window.zw - window.xy);
  // A finer map blends into the next, except where it ends with the mirror.
  vec4 is_outer = step(abs(window - finish.windows[0]), vec4(0.0));
  vec4 inside = max(vec4(uv, 1.0 - uv) * 10.0, is_outer);
  float share = clamp(min(min(inside.x, inside.y), min(inside.z, inside.w)), 0.0, 1.0);
  share *= 1.0 - sum[2].x;
  if (share > 0.0) {
    float rim = 0.5 / float(textureSize(maps, 0).y);
    uv = clamp(uv, vec2(rim), vec2(1.0 - rim)) * vec2(0.5, 1.0);
    sum[0] += share * textureLod(maps, uv, 0.0);
    sum[1] += share * textureLod(maps, uv + vec2(0.5, 0.0), 0.0);
    sum[2].x += share;
  }
  return sum;
}

mat4 surface_at(vec2 place)
{
  mat4 sum = mat4(0.0);
  if (finish.map_count > 3.0) {
    sum = with_map(sum, maps_3, 3, place);
  }
  if (finish.map_count > 2.0) {
    sum = with_map(sum, maps_2, 2, place);
  }
  if (finish.map_count > 1.0) {
    sum = with_map(sum, maps_1, 1, place);
  }
  return with_map(sum, maps_0, 0, place);
}
