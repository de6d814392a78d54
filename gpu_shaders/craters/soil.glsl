// The soil that a crater lays over the ground's colour: soil_of in craters/model/formulas.py.
// For the user's own images, the detail map's place is taken by an atlas of their colours.
#include "craters/relief.glsl"
#include "craters/detail.glsl"

// A pass sums either the colours or the cover, because a layer's alpha is what it wipes out.
uniform float sums_cover;

flat in float v_soil;

vec3 soil_share(Relief relief)
{
  vec4 texel;
  if (has_custom_textures()) {
    float finer = floor(relief.level);
    texel = mix(textureLod(detail_map, atlas_place(relief.at, finer), 0.0),
                textureLod(detail_map, atlas_place(relief.at, ceil(relief.level)), 0.0),
                relief.level - finer);
  }
  else {
    vec3 place = vec3(0.025 * relief.at, 0.0) + 0.3 * v_tile.xyz;
    float ragged = detail_octave(place, 0, vec2(1.0, 0.0), relief.footprint * 12.8).z +
                   0.6 * detail_octave(place, 1, vec2(2.0, 2.0), relief.footprint * 12.8).z;
    float radius = length(relief.offset);
    radius += 0.11 * ragged * smoothstep(0.8, 1.2, radius) * (1.0 - smoothstep(1.4, 1.6, radius));
    texel = vec4(1.0 - smoothstep(1.05, 1.55, radius));
  }
  return v_soil * (sums_cover > 0.5 ? texel.www : texel.xyz * crater_set.soil_colour);
}
