// What a mirror shows at a pixel, with a ROUGH finish or without.
#include "mirror/finish.glsl"
#include "mirror/distance.glsl"

uniform sampler2D colour;
uniform sampler2D depth;
uniform sampler2D blurred;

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

vec3 reflected(vec2 uv)
{
  vec4 scene = vec4(0.0);
  if (all(equal(uv, clamp(uv, finish.content.xy, finish.content.zw)))) {
#ifdef ROUGH
    scene = textureLod(blurred, uv, 0.0);
    float nearest = texelFetch(depth, ivec2(uv / finish.reflection_texel), 0).r;
    float sharpness = 1.0 - blur_level(finish.height_row, finish.climb_row, uv, nearest);
    if (nearest < 1.0 && sharpness > 0.0) {
      vec4 sharp = antialiased(uv) * sharpness;
      scene = sharp + (1.0 - sharp.a) * scene;
    }
#else
    scene = antialiased(uv);
#endif
  }
  return (scene.rgb + (1.0 - scene.a) * background(uv)) * finish.tint;
}

// Its colour, and as alpha the reflectance by Schlick's approximation.
vec4 reflection_here()
{
  vec2 uv = gl_FragCoord.xy * finish.viewport_pixel;
  vec3 ray = normalize((finish.to_ray * clip_point(uv, 0.5)).xyz);
  float grazing = 1.0 - min(abs(dot(ray, finish.normal)), 1.0);
  float square = grazing * grazing;
  return vec4(reflected(uv), finish.strength + finish.fresnel_gain * square * square * grazing);
}
