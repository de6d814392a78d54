#include "mirror/blur_level.glsl"

out vec4 passed;
out vec4 weights;

void main()
{
  vec4 colour = four_taps(colours, 0.75);
  vec2 before = four_taps(level_weights, 0.75).xy;
  float share = kept(colour, before);
  passed = colour * (1.0 - share);
  weights = vec4(before.x * (1.0 - share), before.y - colour.a * share, 0.0, 0.0);
}
