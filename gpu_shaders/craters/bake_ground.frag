#include "craters/footprint.glsl"

in vec3 v_position;
in vec3 v_ground_normal;
flat in float v_island;

out vec4 position_and_island;
out vec4 normal_and_footprint;

void main()
{
  position_and_island = vec4(v_position, v_island);
  normal_and_footprint = vec4(normalize(v_ground_normal), log_footprint(v_position));
}
