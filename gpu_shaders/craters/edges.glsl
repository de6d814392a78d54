// Where anti-aliasing has mixed two surfaces in a pixel, each needs its own factor. Otherwise a
// darkened ground would leave a halo around all that stands on it, and dashes along its creases.
#include "craters/factors.glsl"

uniform sampler2D ground_normals;
uniform sampler2D scene_colour;
uniform sampler2D scene_depth;
// The pixel at which scene_colour and scene_depth begin.
uniform vec2 scene_origin;

#define CREASE_COSINE 0.99

ivec2 in_scene(ivec2 pixel)
{
  return clamp(pixel - ivec2(scene_origin), ivec2(0), textureSize(scene_depth, 0) - 1);
}

vec3 colour_at(ivec2 pixel)
{
  return texelFetch(scene_colour, in_scene(pixel), 0).rgb;
}

// The normal and depth of the ground where it is in sight, else zeros.
vec4 surface_at(ivec2 pixel)
{
  ivec2 inside = in_scene(pixel);
  pixel = inside + ivec2(scene_origin);
  float depth = texelFetch(factors, pixel, 0).w;
  bool is_seen = depth > 0.0 && depth <= texelFetch(scene_depth, inside, 0).r;
  return is_seen ? vec4(texelFetch(ground_normals, pixel, 0).xyz, depth) : vec4(0.0);
}

// With `over_creases`, all that counts is whether a pixel shows ground.
bool is_same_surface(vec4 surface, ivec2 pixel, bool over_creases)
{
  vec4 other = surface_at(pixel);
  if (surface.w == 0.0 || other.w == 0.0 || over_creases) {
    return (surface.w == 0.0) == (other.w == 0.0);
  }
  return dot(surface.xyz, other.xyz) > CREASE_COSINE &&
         abs(surface.w - other.w) < 0.05 * (1.0 - surface.w) + 1e-6;
}

bool is_on_edge(ivec2 pixel, vec4 surface, bool over_creases)
{
  return !(is_same_surface(surface, pixel + ivec2(1, 1), over_creases) &&
           is_same_surface(surface, pixel + ivec2(1, -1), over_creases) &&
           is_same_surface(surface, pixel - ivec2(1, 1), over_creases) &&
           is_same_surface(surface, pixel - ivec2(1, -1), over_creases));
}

vec3 seen_factor(ivec2 pixel)
{
  return surface_at(pixel).w > 0.0 ? abs(factor_at(pixel).rgb) : vec3(1.0);
}

vec3 edge_factor(ivec2 pixel, vec4 surface)
{
  bool is_outline = is_on_edge(pixel, surface, true);
  vec2 inwards = vec2(0.0);
  float cover = 0.0;
  for (int i = 0; i < 9; i++) {
    ivec2 offset = ivec2(i % 3 - 1, i / 3 - 1);
    float tent = float((2 - abs(offset.x)) * (2 - abs(offset.y))) / 16.0;
    float weight = is_same_surface(surface, pixel + offset, is_outline) ? tent : 0.0;
    inwards += weight * vec2(offset);
    cover += weight;
  }
  cover = smoothstep(0.1, 0.9, cover);
  ivec2 away = ivec2(round(inwards / max(length(inwards), 1e-6)));
  // Unmixed pixels of this surface and of the other.
  ivec2 here = pixel + away * (is_same_surface(surface, pixel + away, is_outline) ? 1 : 0);
  // Shading changes fastest at a limb, so there it takes another step to be clear of it.
  here += away * (is_outline && is_same_surface(surface, here + away, true) ? 1 : 0);
  ivec2 there = pixel - away * (is_same_surface(surface, pixel - 2 * away, is_outline) ? 1 : 2);
  vec3 own = colour_at(here);
  vec3 other = colour_at(there);
  // The colours tell this surface's part exactly. But if they are alike, or an outline has made the
  // pixel no mixture of theirs, the depths give a better guess.
  vec3 span = own - other;
  vec3 mixed = colour_at(pixel) - other;
  float contrast = dot(span, span) + 1e-12;
  float part = clamp(dot(mixed, span) / contrast, 0.0, 1.0);
  vec3 misfit = mixed - part * span;
  float uncertainty = 0.01 * dot(own, own) + 16.0 * dot(misfit, misfit);
  uncertainty *= uncertainty;
  part = max(part, cover - 0.4);
#ifdef OUTLINED
  // The outline's shade would pass for some of a darker object, far out on the ground.
  part = max(part, surface.w > 0.0 ? 5.0 * cover - 4.0 : 0.0);
#endif
  part = mix(part, cover, uncertainty / (uncertainty + contrast * contrast));
  // `own` goes with the factor of its own pixel, but more than a little of that would smear craters.
  vec3 own_factor = seen_factor(pixel);
  if (is_outline) {
    own_factor = clamp(seen_factor(here), own_factor / 1.4, own_factor * 1.4);
  }
  vec3 of_own = clamp(part * own / max(mix(other, own, part), 1e-6), 0.0, 1.0);
  return mix(seen_factor(there), own_factor, of_own);
}
