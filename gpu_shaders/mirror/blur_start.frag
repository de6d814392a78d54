// The blur is a pyramid. On the way down, each level keeps what is meant to be that blurred and
// passes the rest on. On the way up, each level lays what it kept over the coarser ones. So a
// blurred object spreads past its outline, and a sharp one before it leaves no halo.
//
// This is the first step down. `weights` is the sum of level times alpha, and the share of the
// pixel that finer levels have taken, negated.
#include "mirror/distance.glsl"

in vec2 uv;

out vec4 passed;
out vec4 weights;

uniform sampler2D colour;
uniform sampler2D depth;
uniform vec4 height;
uniform vec4 climb;

void main()
{
  vec4 incoming = textureLod(colour, uv, 0.0);
  float level = blur_level(height, climb, uv, nearest_of(textureGather(depth, uv)));
  passed = incoming * min(level, 1.0);
  weights = vec4(level * passed.a, passed.a - incoming.a, 0.0, 0.0);
}
