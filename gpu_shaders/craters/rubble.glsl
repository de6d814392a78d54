// What is finer than the atlas, for a crater that fills the screen: rubble in model/detail.py.
#include "craters/relief.glsl"
#include "craters/detail.glsl"

#define RUBBLE_TEXELS 150.0

void add_rubble(inout Relief relief)
{
  float footprint = relief.footprint * RUBBLE_TEXELS;
  if (has_custom_textures() || footprint >= DETAIL_GONE) {
    return;
  }
  vec2 at = relief.offset.xy * (length(relief.offset) / max(length(relief.offset.xy), 1e-12));
  vec3 place = vec3(at * (RUBBLE_TEXELS / DETAIL_SIDE), 0.0) + 0.3 * v_tile.xyz;
  vec2 turn = vec2(1.0, 0.0);
  vec3 sum = vec3(0.0);
  for (int number = 0; number < 3 && footprint * length(turn) < DETAIL_GONE; number++) {
    sum += detail_octave(place, number, turn, footprint).xyz;
    turn = next_octave(turn);
  }
  float radius = length(at);
  sum *= (0.45 + 0.55 * smoothstep(0.3, 0.9, radius)) * min(1.5 * v_u.w, 1.0) *
         (1.0 - smoothstep(1.0, min(0.95 * v_tile.z, 2.4), radius));
  relief.slope -= 0.045 * sum.xy;
  relief.albedo += 0.018 * sum.z * min(crater_set.rays, 1.0);
}
