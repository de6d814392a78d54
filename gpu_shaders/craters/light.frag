// Lights the ground with the sum of its craters. The result is a factor on what Blender drew, so
// the ground keeps its colours, textures and smoothed edges.
#include "view.glsl"
#include "solid/studio.glsl"
#include "craters/offsets.glsl"
#include "craters/reflectance.glsl"

uniform sampler2D ground_positions;
uniform sampler2D ground_normals;
// On a diced ground, the normals that Blender has lit it with.
uniform sampler2D drawn_normals;
// The craters' slope along and across the light's azimuth, and the log of albedo times shadow.
uniform sampler2D shares;
// With SOIL: the sums of the soil's colours and of its cover.
uniform sampler2D soil_colours;
uniform sampler2D soil_covers;

// With SOIL_LIGHT this is the light from the soil, which is added to the picture afterwards.
// Otherwise a negative factor is a grey that replaces the pixel.
out vec4 factor_and_depth;

// Display in craters/viewport/packing.py.
#define RELIT 0.0
#define N_DOT_L 2.0
#define N_DOT_H 3.0

#define SHININESS 24.0
// The light that is taken to come from elsewhere, when Blender's own shading stays.
#define OTHER_LIGHT 0.08

// The light that comes back from a white ground, given N.L and N.H with craters and without.
// `sheen` is the strength of the highlight.
float shade(vec2 cosines, vec2 bare, float tone, float ambient, float sheen)
{
  float cosine = max(cosines.x, 0.0);
  float highlight = pow(clamp(cosines.y, 1e-6, 1.0), SHININESS) * min(4.0 * cosine, 1.0);
  // Just past the terminator, rims still catch the light.
  float day = smoothstep(-0.08, 0.01, bare.x);
  // A wall in the shade faces the sunlit one, which keeps its relief readable.
  float bounce = clamp(1.0 - 1.5 * (cosines.x - bare.x), 0.3, 1.6);
  return (cosine + sheen * highlight) * day * exp(tone) + ambient * bounce;
}

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  vec4 position = texelFetch(ground_positions, pixel, 0);
  if (position.w <= 0.0) {
    discard;
  }
  vec3 normal = normalize(texelFetch(ground_normals, pixel, 0).xyz);
  vec3 drawn = ground.is_diced > 0.5 ? texelFetch(drawn_normals, pixel, 0).xyz : normal;
  vec3 sums = texelFetch(shares, pixel, 0).xyz;
  vec3 point = position.xyz + ground_offset();
  vec3 light = normalize(ground.light.xyz - point * ground.light.w);
  vec3 eye = towards_eye(point);
  vec3 halfway = (light + eye) / max(length(light + eye), 1e-6);
  vec3 across = cross(normal, light);
  across /= max(length(across), 1e-12);
  vec3 cratered = normalize(normal - sums.x * cross(across, normal) - sums.y * across);
  vec2 bare = vec2(dot(normal, light), dot(normal, halfway));
  vec2 cosines = vec2(dot(cratered, light), dot(cratered, halfway));

  float tone = min(sums.z, 2.0), ambient = ground.ambient, sheen = ground.specular;
  if (ground.is_lunar > 0.5) {
    // Dust has no sheen, and only sunlit ground lights its shade.
    tone += log(lunar_factor(cratered, light, eye));
    ambient *= smoothstep(0.0, 0.25, bare.x) * (0.3 + 0.3 * max(dot(light, eye), 0.0));
    sheen = 0.0;
  }
  vec3 lit = shade(cosines, bare, tone, ambient, sheen) * ground.light_colour;
  vec3 factor = lit;
  if (ground.display >= N_DOT_L) {
    factor = vec3(-clamp(ground.display == N_DOT_H ? cosines.y : cosines.x, 1e-4, 1.0));
  }
  else if (ground.display != RELIT) {
    // Only what Blender's normals do not hold already.
    vec2 as_drawn = vec2(dot(drawn, light), dot(drawn, halfway));
    factor = vec3(shade(cosines, bare, tone, ambient + OTHER_LIGHT, sheen) /
                  shade(as_drawn, bare, 0.0, ambient + OTHER_LIGHT, sheen));
    lit = factor * shade(as_drawn, bare, 0.0, ambient + OTHER_LIGHT, sheen);
    if (ground.is_studio_lit > 0.5) {
      lit = factor * studio_light(vec3(0.5), 1.0, 0.0, drawn, eye) * 2.0;
    }
  }
  else if (ground.is_studio_lit > 0.5) {
    // Divide out Blender's studio lighting.
    vec3 base = ground.base_colour;
    factor *= base / max(studio_light(base, ground.roughness, ground.metallic, drawn, eye), 1e-4);
  }
#if defined(SOIL_LIGHT)
  factor = lit * texelFetch(soil_colours, pixel, 0).xyz / max(texelFetch(soil_covers, pixel, 0).x, 1.0);
#elif defined(SOIL)
  factor *= max(1.0 - texelFetch(soil_covers, pixel, 0).x, 0.0);
#endif
  factor_and_depth = vec4(factor, position.w);
}
