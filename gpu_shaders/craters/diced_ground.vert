#include "view.glsl"
#include "craters/ground_data.glsl"

in vec3 position;
in vec3 normal;
in vec3 offset;
in vec3 bare_normal;

out vec3 v_position;
out vec3 v_ground_normal;
out vec3 v_offset;
out vec3 v_drawn_normal;

void main()
{
  vec4 point = ground.to_world * vec4(position, 1.0);
  v_offset = (ground.to_world * vec4(offset, 0.0)).xyz;
  v_position = point.xyz - v_offset;
  v_ground_normal = normalize((ground.normal_to_world * vec4(bare_normal, 0.0)).xyz);
  v_drawn_normal = normalize((ground.normal_to_world * vec4(normal, 0.0)).xyz);
  gl_Position = view.view_projection * point;
}
