// Normal mapping in the billboard's tangent space. It writes the crater's slope along and across
// the light's azimuth. Slopes add up, so that a small crater can lie on the wall of a large one.
#include "craters/rubble.glsl"
#include "craters/offsets.glsl"

// The sum of the layers before this one, if `is_first_layer` is 0.
uniform sampler2D coarser;
uniform float is_first_layer;

flat in vec4 v_light;
flat in vec2 v_slant;
flat in float v_shadow;

// The two slopes, log of albedo times shadow; and how much of older craters is wiped out.
out vec4 contribution;

vec3 towards_light(Relief relief)
{
  vec3 light = v_light.xyz;
  if (v_light.w > 0.5) {
    light -= relief.offset + (ground_offset() * v_centre.w) * tangent_frame();
  }
  return levelled(normalize(light), relief.ground_normal);
}

// How much of the light clears the rim and the peak.
float light_visibility(Relief relief, vec3 light)
{
  float level_length = max(length(light.xy), 1e-6);
  vec2 along = light.xy / level_length;
  float to_middle = -dot(relief.at, along);
  float beyond_rim = dot(relief.at, relief.at) - 1.0;
  float chord = to_middle * to_middle - beyond_rim;
  if (chord <= 0.0 || (beyond_rim > 0.0 && to_middle < 0.0)) {
    return 1.0;
  }
  // The light stands higher over a larger crater's sunlit wall, and lower over its other one.
  float lean = is_first_layer > 0.5 ? 0.0 : texelFetch(coarser, ivec2(gl_FragCoord.xy), 0).x;
  float elevation = light.z / level_length - lean;
  if (elevation > v_u.w * (beyond_rim > 0.0 ? 0.35 : 0.9)) {
    return 1.0;
  }
  float to_rim = to_middle + (beyond_rim > 0.0 ? -sqrt(chord) : sqrt(chord));
  float footprint = relief.footprint;
  float level = floor(relief.level + 0.5);
  // The horizon is at the crest or a little before it. Small craters take one sample.
  int steps = int(clamp(0.25 / footprint, 1.0, 7.0));
  float horizon = -1.0;
  for (int i = 0; i < steps; i++) {
    float back = float((i + 1) / 2);
    float run = to_rim + (i % 2 == 0 ? 0.04 * back : -0.05 * back * back);
    run = max(i == 4 && beyond_rim < 0.0 ? to_middle : run, 0.03 + footprint);
    float rise = atlas_level(relief.at + along * run, level).w * v_u.w - relief.height;
    horizon = max(horizon, rise / run);
  }
  float blur = 0.012 + 0.3 * footprint * v_u.w;
  return smoothstep(-blur, blur, elevation - horizon);
}

void main()
{
  vec4 position = texelFetch(ground_positions, ivec2(gl_FragCoord.xy), 0);
  Relief relief;
  if (position.w <= 0.0 || !read_relief(position.xyz, v_slant, relief)) {
    discard;
  }
  contribution = vec4(0.0, 0.0, 0.0, relief.wipe);
  if (relief.opacity > 0.0) {
    add_rubble(relief);
    vec3 light = towards_light(relief);
    vec2 along = light.xy / max(length(light.xy), 1e-12);
    vec2 slope = vec2(dot(relief.slope, along), dot(relief.slope, vec2(-along.y, along.x)));
    contribution.xyz = relief.opacity * vec3(slope, relief.albedo);
    if (v_shadow > 0.0) {
      float lit = mix(1.0, light_visibility(relief, light), relief.opacity * v_shadow);
      contribution.z += log(max(lit, 0.004));
    }
  }
}
