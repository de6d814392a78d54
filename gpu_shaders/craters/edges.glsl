// Where anti-aliasing has mixed the ground with something else, only the ground's part of the pixel
// may change. Or a darkened ground would leave a halo around all that stands on it.
#include "craters/factors.glsl"

uniform sampler2D scene_colour;
uniform sampler2D scene_depth;
// The pixel at which those two begin.
uniform vec2 scene_origin;

ivec2 in_scene(ivec2 pixel)
{
  return clamp(pixel - ivec2(scene_origin), ivec2(0), textureSize(scene_depth, 0) - 1);
}

vec3 colour_at(ivec2 pixel)
{
  return texelFetch(scene_colour, in_scene(pixel), 0).rgb;
}

bool shows_ground(ivec2 pixel)
{
  float depth = factor_at(pixel).w;
  return depth > 0.0 && depth <= texelFetch(scene_depth, in_scene(pixel), 0).r;
}

bool is_on_edge(ivec2 pixel)
{
  bool own = shows_ground(pixel);
  return own != shows_ground(pixel + ivec2(1, 1)) || own != shows_ground(pixel + ivec2(1, -1)) ||
         own != shows_ground(pixel - ivec2(1, 1)) || own != shows_ground(pixel - ivec2(1, -1));
}

// The farthest pixel within two steps that is ground, or that is not.
ivec2 clear_of_edge(ivec2 pixel, ivec2 away, bool is_ground)
{
  ivec2 found = pixel;
  for (int i = 1; i <= 2; i++) {
    found = shows_ground(pixel + i * away) == is_ground ? pixel + i * away : found;
  }
  return found;
}

float tent(ivec2 offset)
{
  return float((2 - abs(offset.x)) * (2 - abs(offset.y))) / 16.0;
}

vec3 edge_factor(ivec2 pixel)
{
  vec2 inwards = vec2(0.0);
  float cover = 0.0;
  for (int i = 0; i < 9; i++) {
    ivec2 offset = ivec2(i % 3 - 1, i / 3 - 1);
    float weight = shows_ground(pixel + offset) ? tent(offset) : 0.0;
    inwards += weight * vec2(offset);
    cover += weight;
  }
  ivec2 away = ivec2(round(inwards / max(length(inwards), 1e-6)));
  ivec2 on_ground = clear_of_edge(pixel, away, true);
  if (!shows_ground(on_ground)) {
    return vec3(1.0);
  }
  vec3 mixed = colour_at(pixel);
  vec3 pure = colour_at(on_ground);
  vec3 other = colour_at(clear_of_edge(pixel, -away, false));
  // The colours tell the ground's part exactly. If they are alike, the depths give a guess.
  float doubt = 1e-3 * dot(pure, pure) + 1e-12;
  float part = (dot(mixed - other, pure - other) + doubt * cover) /
               (dot(pure - other, pure - other) + doubt);
  part = clamp(part, 0.0, 1.0);
  vec3 of_ground = part * pure / max(mix(other, pure, part), 1e-6);
  return mix(vec3(1.0), abs(factor_at(on_ground).rgb), of_ground);
}

// Whether the ground hides a farther part of itself here. Over a plane, depth changes evenly.
bool is_on_ridge(ivec2 pixel)
{
  float depth = factor_at(pixel).w;
  vec2 bends = vec2(factor_at(pixel + ivec2(1, 1)).w + factor_at(pixel - ivec2(1, 1)).w,
                    factor_at(pixel + ivec2(1, -1)).w + factor_at(pixel - ivec2(1, -1)).w);
  bends = abs(bends - 2.0 * depth);
  return depth > 0.0 && max(bends.x, bends.y) > 0.02 * (1.0 - depth) + 1e-6;
}

vec3 ridge_factor(ivec2 pixel)
{
  vec4 sum = vec4(0.0);
  for (int i = 0; i < 9; i++) {
    ivec2 offset = ivec2(i % 3 - 1, i / 3 - 1);
    vec4 beside = factor_at(pixel + offset);
    sum += beside.w > 0.0 ? tent(offset) * vec4(abs(beside.rgb), 1.0) : vec4(0.0);
  }
  return sum.rgb / sum.w;
}
