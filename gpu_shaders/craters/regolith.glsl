// The formulas of craters/model/regolith.py.
#include "craters/detail.glsl"

// From regolith_fields in craters/viewport/packing.py.
struct RegolithData {
  mat4 to_stretched;
  vec3 periods;
  vec3 shifts;
  vec2 strength;  // of slopes and heights, and of mottling
  float clod_octave;
  float octaves;
};
layout(std140) uniform RegolithBlock { RegolithData regolith; };

struct Roughness {
  vec3 gradient;
  float height;
  float albedo;
};

// The two slopes, the log albedo and the height of one projection.
vec4 regolith_octaves(vec3 at, float footprint)
{
  float texel = regolith.periods.z / DETAIL_SIDE;
  vec2 turn = vec2(1.0, 0.0);
  vec4 sum = vec4(0.0);
  float last = min(regolith.octaves, log(texel * DETAIL_GONE / footprint) / log(DETAIL_RATIO));
  for (int number = 0; float(number) < last; number++) {
    float past = float(number) - regolith.clod_octave;
    vec2 gain = (1.0 + 3.2 * smoothstep(-2.0, 1.5, past)) * regolith.strength;
    gain.x *= past > -0.5 ? -1.0 : 1.0;
    sum += detail_octave(at, number, turn, footprint / texel) * gain.xxyx;
    turn = next_octave(turn);
  }
  return sum * vec4(1.0, 1.0, 1.0, texel);
}

// The point, the normal and the gradient have the world's axes.
Roughness regolith_at(vec3 point, vec3 ground_normal, float footprint)
{
  vec3 place = (regolith.to_stretched * vec4(point, 0.0)).xyz;
  vec3 normal = (regolith.to_stretched * vec4(ground_normal, 0.0)).xyz;
  vec3 weights = normalize(smoothstep(vec3(0.5), vec3(0.66), abs(normal)));
  // Finer octaves would show the rounding of the point.
  footprint = max(footprint, 4e-7 * length(place));
  place /= regolith.periods;
  vec3 slope = vec3(0.0);
  vec2 others = vec2(0.0);
  for (int axis = 0; axis < 3; axis++) {
    if (weights[axis] > 0.0) {
      int u = (axis + 1) % 3, v = (axis + 2) % 3;
      vec3 at = vec3(place[u], place[v], regolith.shifts[axis]);
      vec4 sum = weights[axis] * regolith_octaves(at, footprint);
      slope += axis == 0 ? vec3(0.0, sum.xy) : axis == 1 ? vec3(sum.y, 0.0, sum.x) : vec3(sum.xy, 0.0);
      others += sum.zw;
    }
  }
  slope *= regolith.periods.z / regolith.periods;
  Roughness roughness;
  roughness.gradient = (vec4(slope - normal * dot(slope, normal), 0.0) * regolith.to_stretched).xyz;
  roughness.albedo = others.x;
  roughness.height = others.y;
  return roughness;
}
