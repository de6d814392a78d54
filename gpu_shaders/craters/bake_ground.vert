// Lays the ground out in its UV map.
#include "craters/uv_space.glsl"

in vec3 uv_and_island;
in vec3 position;  // with the world's axes
in vec3 normal;    // likewise

out vec3 v_position;
out vec3 v_ground_normal;
flat out float v_island;

void main()
{
  v_position = position;
  v_ground_normal = normal;
  v_island = uv_and_island.z;
  gl_Position = from_uv(uv_and_island.xy);
}
