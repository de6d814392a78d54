#include "view.glsl"
#include "craters/ground_data.glsl"

in vec3 position;
in vec3 normal;

out vec3 v_position;
out vec3 v_ground_normal;

void main()
{
  vec4 point = ground.to_world * vec4(position, 1.0);
  v_position = point.xyz;
  v_ground_normal = normalize((ground.normal_to_world * vec4(normal, 0.0)).xyz);
  gl_Position = view.view_projection * point;
}
