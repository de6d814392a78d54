#include "mirror/blur_level.glsl"

out vec4 result;

uniform sampler2D coarser;

void main()
{
  vec4 colour = texelFetch(colours, ivec2(gl_FragCoord.xy), 0);
  vec2 weights = texelFetch(level_weights, ivec2(gl_FragCoord.xy), 0).xy;
  result = colour / max(1.0 + weights.y, max(colour.a, 1e-3));
  result *= kept(colour, weights);
  result += (1.0 - result.a) * four_taps(coarser, 0.5);
}
