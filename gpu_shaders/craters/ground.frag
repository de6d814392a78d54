#include "craters/ground_buffers.glsl"

in vec3 v_position;
in vec3 v_ground_normal;

void main()
{
  write_ground(v_position, v_ground_normal, vec3(0.0), 0.0);
}
