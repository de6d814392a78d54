#include "mirror/finish.glsl"

in vec3 position;

void main()
{
  gl_Position = finish.to_clip * vec4(position, 1.0);
  gl_Position.z -= finish.depth_bias * gl_Position.w;
}
