// What a mirror shows at a pixel, with a ROUGH finish or without, and MAPPED by its material or not.
#include "mirror/march.glsl"
#include "mirror/place.glsl"
#include "mirror/surface.glsl"

uniform sampler2D colour;
uniform sampler2D blurred_0;
uniform sampler2D blurred_1;
uniform sampler2D blurred_2;

float contrast_of(vec4 premultiplied)
{
  return sqrt(max(dot(premultiplied.rgb, vec3(0.3, 0.5, 0.2)), 0.0)) + 0.5 * premultiplied.a;
}

vec4 tap(vec2 uv)
{
  return textureLod(colour, uv, 0.0);
}

// Averages along an edge, as FXAA does (Lottes 2009). Other pixels cost three taps.
vec4 antialiased(vec2 uv)
{
  vec2 texel = finish.reflection_texel;
  vec4 middle = tap(uv);
  float here = contrast_of(middle);
  float low_left = contrast_of(tap(uv - 0.5 * texel));
  float top_right = contrast_of(tap(uv + 0.5 * texel));
  if (max(abs(low_left - here), abs(top_right - here)) > 0.04) {
    float top_left = contrast_of(tap(uv + vec2(-0.5, 0.5) * texel));
    float low_right = contrast_of(tap(uv + vec2(0.5, -0.5) * texel));
    vec2 along = vec2(low_left + low_right - top_left - top_right,
                      low_right + top_right - low_left - top_left);
    along /= max(length(along), 1e-6);
    vec2 far = clamp(along / (4.0 * min(abs(along.x), abs(along.y)) + 0.01), -2.0, 2.0) * 2.0;
    vec4 narrow = 0.5 * (tap(uv - 0.5 * along * texel) + tap(uv + 0.5 * along * texel));
    vec4 wide = 0.5 * narrow + 0.25 * (tap(uv - far * texel) + tap(uv + far * texel));
    vec4 corners = vec4(low_left, low_right, top_left, top_right);
    float blend = contrast_of(wide);
    bool overshoots = blend < min(here, nearest_of(corners)) || blend > max(here, -nearest_of(-corners));
    middle = overshoots ? narrow : wide;
  }
  return middle;
}

// The viewport's background. Blender blends its gradients at a gamma of 2.2.
vec3 background(vec2 uv)
{
  vec3 result = finish.background_high;
  if (finish.background_gradient > 0.0) {
    float up = finish.background_gradient == 1.0 ? uv.y : 1.0 - length(uv - 0.5) * sqrt(2.0);
    result = pow(mix(finish.background_low, finish.background_high, up), vec3(2.2));
  }
  return result;
}

vec4 blurred(vec2 uv, vec4 sharp, float nearest, sampler2D pyramid, float radius)
{
  float lod = blur_level(finish.height_row * radius, finish.climb_row, uv, nearest);
  sharp *= nearest < 1.0 ? max(1.0 - lod, 0.0) : 0.0;
  return sharp + (1.0 - sharp.a) * textureLod(pyramid, uv, 0.0);
}

// The scene in the mirror, premultiplied. A roughness between those of two images blends them.
vec4 reflected(vec2 uv, float roughness)
{
  if (any(notEqual(uv, clamp(uv, finish.content.xy, finish.content.zw)))) {
    return vec4(0.0);
  }
#ifdef ROUGH
  float nearest = depth_at(uv);
  float least = blur_level(finish.height_row * finish.blur_radii.x, finish.climb_row, uv, nearest);
  vec4 sharp = nearest < 1.0 && least < 1.0 ? antialiased(uv) : vec4(0.0);
  vec4 scene = blurred(uv, sharp, nearest, blurred_0, finish.blur_radii.x);
#ifdef MAPPED
  vec2 gaps = max(finish.roughness.yz - finish.roughness.xy, vec2(1e-6));
  vec2 shares = clamp((roughness - finish.roughness.xy) / gaps, vec2(0.0), vec2(1.0));
  if (shares.x > 0.0) {
    scene = mix(scene, blurred(uv, sharp, nearest, blurred_1, finish.blur_radii.y), shares.x);
    scene = mix(scene, blurred(uv, sharp, nearest, blurred_2, finish.blur_radii.z), shares.y);
  }
#endif
  return scene;
#else
  return antialiased(uv);
#endif
}

// How far the reflectance has risen towards the horizon, by Schlick's approximation.
float grazing(vec3 ray, vec3 normal)
{
  float rest = 1.0 - min(abs(dot(ray, normal)), 1.0);
  return rest * rest * rest * rest * rest;
}

// The light that is reflected at a point of the viewport, and as alpha the share of the surface's
// own colour that it replaces.
vec4 reflection_at(vec2 uv)
{
  vec3 ray = normalize((finish.to_ray * clip_point(uv, 0.5)).xyz);
  vec3 place = place_at(uv);
  float share = finish.strength + finish.fresnel_gain * grazing(ray, finish.normal);
  vec4 reflectance = vec4(finish.tint, 1.0) * share;
  float roughness = 0.0;
#ifdef MAPPED
  mat4 surface = surface_at(place.xy);
  float weight = surface[1].w;
  vec3 gloss = surface[1].xyz / max(weight, 1e-3);
  vec3 tip = finish.across * gloss.x + finish.along * gloss.y;
  vec3 normal = tip + finish.normal * sqrt(max(1.0 - dot(tip, tip), 0.0));
  if (dot(tip, tip) > 1e-8 && finish.greatest_height > 0.0) {
    vec3 direction = reflect(ray, normal);
    // No ray leaves through the surface.
    direction += finish.normal * max(0.01 - dot(direction, finish.normal), 0.0);
    uv = clamp(marched(uv, place.z, normalize(direction)), vec2(0.0), vec2(1.0));
  }
  reflectance *= weight;
  if (finish.is_own_finish > 0.0) {
    roughness = gloss.z;
    // Facets of a rough surface face the eye, so it gains less at the horizon.
    float gain = grazing(ray, normal) * (1.0 - smoothstep(0.0, 0.85, roughness));
    vec3 light = mix(surface[0].rgb, max(surface[0].rgb, vec3(weight)), gain);
    float covered = mix(surface[0].a, max(surface[0].a, weight), gain);
    reflectance = vec4(light, max(covered, max(light.r, max(light.g, light.b))));
  }
#endif
  reflectance *= within_borders(place.xy);
  vec4 scene = reflected(uv, roughness);
  // A faded reflection gives way to the surface. The background is too far off to be left at all.
  if (finish.is_faded == 0.0) {
    scene = vec4(scene.rgb + (1.0 - scene.a) * background(uv), 1.0);
  }
  return scene * reflectance;
}

// The colour of the reflection at this pixel, and its share as alpha.
vec4 reflection_here()
{
  vec2 uv = gl_FragCoord.xy * finish.viewport_pixel;
#ifdef MAPPED
  // Ripples scatter the image within a pixel, so they get four samples on a turned grid.
  bool is_bumped = dot(finish.across, finish.across) > 0.0;
  int samples = is_bumped ? 4 : 1;
  vec2 offset = is_bumped ? vec2(0.125, 0.375) : vec2(0.0);
  vec4 sum = vec4(0.0);
  for (int index = 0; index < samples; index++) {
    sum += reflection_at(uv + offset * finish.viewport_pixel) / float(samples);
    offset = vec2(-offset.y, offset.x);
  }
#else
  vec4 sum = reflection_at(uv);
#endif
  return vec4(sum.rgb / max(sum.a, 1e-6), sum.a);
}
