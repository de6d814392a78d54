// One crater's contribution to the height map of shadows.
#include "craters/relief.glsl"

flat in float v_has_parallax;

// The height, the part of it that has parallax, and its error; and how much of older craters is
// wiped out.
out vec4 contribution;

void main()
{
  vec4 position = texelFetch(ground_positions, ivec2(gl_FragCoord.xy), 0);
  Relief relief;
  if (position.w <= 0.0 || !read_relief(position.xyz, vec2(0.0), relief)) {
    discard;
  }
  float height = relief.height / v_centre.w;
  // A GPU interpolates the atlas in 256 steps a texel, and from close by these would cast shadows.
  float error = length(relief.slope) * exp2(-v_tile.w) / 128.0;
  contribution = vec4(vec3(height, height * v_has_parallax, error) * relief.opacity, relief.wipe);
}
