// Adds cast shadows to the sum of the billboards, which holds the logarithm of their own shadows.
// Only direct light is scaled by it, so a place that is in both is no darker than in one.
#include "shadows/visibility.glsl"

out vec4 contribution;

void main()
{
  contribution = vec4(0.0, 0.0, log(max(visibility_at(ivec2(gl_FragCoord.xy)), 0.001)), 0.0);
}
