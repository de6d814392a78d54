// Adds the regolith to the sum of the craters, in the form that billboard.frag writes.
#include "craters/regolith.glsl"
#include "craters/offsets.glsl"

uniform sampler2D ground_positions;
uniform sampler2D ground_normals;  // w: log2 of a pixel's footprint

out vec4 contribution;

void main()
{
  vec4 position = texelFetch(ground_positions, ivec2(gl_FragCoord.xy), 0);
  if (position.w <= 0.0) {
    discard;
  }
  vec4 texel = texelFetch(ground_normals, ivec2(gl_FragCoord.xy), 0);
  vec3 normal = normalize(texel.xyz);
  Roughness roughness = regolith_at(position.xyz, normal, exp2(texel.w));
  vec3 across = cross(normal, ground.light.xyz - (position.xyz + ground_offset()) * ground.light.w);
  across /= max(length(across), 1e-12);
  vec2 slope = vec2(dot(roughness.gradient, cross(across, normal)), dot(roughness.gradient, across));
  contribution = vec4(slope, roughness.albedo, 0.0);
}
