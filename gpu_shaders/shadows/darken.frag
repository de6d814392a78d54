// Adds cast shadows to the sum of the billboards, which holds the logarithm of their own shadows.
// Only direct light is scaled by it, so a place that is in both is no darker than in one.
#include "shadows/visibility.glsl"

out vec4 contribution;

void main()
{
  // At a grazing angle a shadow's edge is far thinner than a pixel, and would be jagged.
  ivec2 pixel = ivec2(gl_FragCoord.xy), last = textureSize(visibilities, 0) - 1;
  float lit = 0.6 * visibility_at(pixel);
  for (int i = 0; i < 4; i++) {
    ivec2 offset = (i < 2 ? ivec2(1, 0) : ivec2(0, 1)) * (i % 2 * 2 - 1);
    lit += 0.1 * visibility_at(clamp(pixel + offset, ivec2(0), last));
  }
  contribution = vec4(0.0, 0.0, log(max(lit, 0.001)), 0.0);
}
