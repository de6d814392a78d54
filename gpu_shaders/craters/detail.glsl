// The octaves of craters/model/detail.py.

// Slope along U and V, mottling and height. Its last row and column repeat its first.
uniform sampler2D detail_map;

#define DETAIL_SIDE 512.0
#define DETAIL_RATIO 2.8284271
#define DETAIL_SHARP 1.5
#define DETAIL_GONE 2.9

vec4 detail_texel(vec2 place)
{
  return textureLod(detail_map, (fract(place) * DETAIL_SIDE + 0.5) / (DETAIL_SIDE + 1.0), 0.0);
}

// The turn and the scale of the octave after this one, as a complex number. It stays exact.
vec2 next_octave(vec2 turn)
{
  return 2.0 * vec2(turn.x - turn.y, turn.x + turn.y);
}

// `at` is in sides of octave 0. `footprint`, and the height that comes back, are in its texels.
vec4 detail_octave(vec3 at, int number, vec2 turn, float footprint)
{
  float scale = length(turn);
  vec2 place = vec2(at.x * turn.x - at.y * turn.y, at.x * turn.y + at.y * turn.x);
  place += number > 1 ? 0.04 * sin(6.2831853 * fract(place.yx * 0.375)) : vec2(0.0);
  vec4 texel = detail_texel(place + (at.z + 0.37 * float(number)));
  vec2 slope = vec2(dot(texel.xy, turn), texel.y * turn.x - texel.x * turn.y);
  float shown = 1.0 - smoothstep(DETAIL_SHARP, DETAIL_GONE, footprint * scale);
  return vec4(slope / scale, texel.z, texel.w / scale) * shown;
}
