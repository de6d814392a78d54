// Normal mapping in the billboard's tangent space. It writes what the crater adds to the bare
// ground's N.L and N.H, so that a small crater can lie on the wall of a large one.
#include "craters/relief.glsl"

flat in vec4 v_light;
flat in vec4 v_eye;

// Added N.L, added N.H, log of albedo times shadow; and how much of older craters is wiped out.
out vec4 share;

vec3 towards(vec4 source, Relief relief)
{
  return levelled(normalize(source.xyz - relief.offset * source.w), relief.ground_normal);
}

// How much of the light clears the rim and the peak.
float unshadowed(Relief relief, vec3 light)
{
  float level_length = max(length(light.xy), 1e-6);
  float elevation = light.z / level_length;
  vec2 along = light.xy / level_length;
  float to_middle = -dot(relief.at, along);
  float beyond_rim = dot(relief.at, relief.at) - 1.0;
  float chord = to_middle * to_middle - beyond_rim;
  if (elevation > v_u.w || chord <= 0.0 || (beyond_rim > 0.0 && to_middle < 0.0)) {
    return 1.0;
  }
  float to_rim = to_middle + (beyond_rim > 0.0 ? -sqrt(chord) : sqrt(chord));
  float footprint = exp2(relief.level) * 2.0 * v_tile.z / crater_set.texels;
  float level = floor(relief.level + 0.5);
  // The skyline is at the crest or a little before it. Small craters get by with one look.
  int steps = int(clamp(0.25 / footprint, 1.0, 7.0));
  float skyline = -1.0;
  for (int i = 0; i < steps; i++) {
    float back = float((i + 1) / 2);
    float run = to_rim + (i % 2 == 0 ? 0.04 * back : -0.05 * back * back);
    run = max(i == 4 && beyond_rim < 0.0 ? to_middle : run, 0.03 + footprint);
    float rise = atlas_level(relief.at + along * run, level).w * v_u.w - relief.height;
    skyline = max(skyline, rise / run);
  }
  float blur = 0.012 + 0.3 * footprint * v_u.w;
  return smoothstep(-blur, blur, elevation - skyline);
}

void main()
{
  Relief relief;
  if (!read_relief(texelFetch(ground_positions, ivec2(gl_FragCoord.xy), 0).xyz, relief)) {
    discard;
  }
  share = vec4(0.0, 0.0, 0.0, relief.wipe);
  if (relief.shown > 0.0) {
    vec3 light = towards(v_light, relief);
    vec3 sum = light + towards(v_eye, relief);
    vec3 halfway = sum / max(length(sum), 1e-6);
    vec3 tilt = normalize(vec3(-relief.slope, 1.0)) - vec3(0.0, 0.0, 1.0);
    share.xyz = relief.shown * vec3(dot(tilt, light), dot(tilt, halfway), relief.albedo);
    if (crater_set.shadows > 0.5) {
      share.z += log(max(mix(1.0, unshadowed(relief, light), relief.shown), 0.004));
    }
  }
}
