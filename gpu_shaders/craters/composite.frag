// Multiplies the scene's picture by the factors, wherever the depth test finds the ground in sight.
#include "craters/factors.glsl"

out vec4 colour;

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  vec4 own = factor_at(pixel);
#ifdef FRINGE
  // Anti-aliasing spills the ground over the empty background, where a night side would be left
  // with a bright outline. Only the background passes the test at a depth of 1.
  if (own.w <= 0.0) {
    for (int i = 0; i < 4; i++) {
      vec4 beside = factor_at(pixel + ivec2(i % 2, i / 2) * 2 - 1);
      own = beside.w > 0.0 ? vec4(min(abs(beside.rgb), 1.0), 1.0) : own;
    }
  }
#endif
#ifdef GREYS
  own.w = own.r < 0.0 ? own.w : 0.0;
#endif
  if (own.w <= 0.0) {
    discard;
  }
  colour = vec4(abs(own.rgb), 1.0);
  gl_FragDepth = own.w;
}
