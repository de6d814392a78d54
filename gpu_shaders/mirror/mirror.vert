#include "mirror/finish.glsl"

in vec3 position;

out vec3 ray;

void main()
{
  ray = (finish.to_eye_ray * vec4(position, 1.0)).xyz;
  gl_Position = finish.to_clip * vec4(position, 1.0);
  gl_Position.z -= finish.normal.w * gl_Position.w;
}
