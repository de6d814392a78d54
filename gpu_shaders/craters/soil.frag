// One crater's soil, for the viewport. It takes the same buffers as billboard.frag.
#include "craters/soil.glsl"
#include "craters/offsets.glsl"

out vec4 contribution;

void main()
{
  vec4 position = texelFetch(ground_positions, ivec2(gl_FragCoord.xy), 0);
  Relief relief;
  if (position.w <= 0.0 || !read_relief(position.xyz, vec2(0.0), relief)) {
    discard;
  }
  contribution = vec4(relief.opacity * soil_share(relief), relief.wipe);
}
