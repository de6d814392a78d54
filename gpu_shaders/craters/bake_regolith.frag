// Adds the regolith to the sum of the craters, in the form that bake_billboard.frag writes.
#include "craters/regolith.glsl"

uniform sampler2D ground_positions;
uniform sampler2D ground_normals;  // w: log2 of a texel's footprint

out vec4 contribution;

void main()
{
  vec4 position = texelFetch(ground_positions, ivec2(gl_FragCoord.xy), 0);
  if (position.w <= 0.0) {
    discard;
  }
  vec4 normal = texelFetch(ground_normals, ivec2(gl_FragCoord.xy), 0);
  Roughness roughness = regolith_at(position.xyz, normalize(normal.xyz), exp2(normal.w));
#ifdef NORMAL
  contribution = vec4(roughness.gradient, 0.0);
#else
  contribution = vec4(roughness.height, roughness.albedo, 0.0, 0.0);
#endif
}
