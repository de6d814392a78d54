// Writes a mirror's number wherever it is visible.
#include "mirror/foreground.glsl"

out vec4 result;

uniform sampler2D scene_depth;
uniform float number;

void main()
{
  float depth = texelFetch(scene_depth, ivec2(gl_FragCoord.xy), 0).r;
  if (gl_FragCoord.z > depth && foreground_here().a == 0.0) {
    discard;
  }
  result = vec4(number);
}
