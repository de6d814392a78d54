// Lays the bare ground out in a height map.
#include "shadows/height_map.glsl"

out vec3 v_point;
out vec3 v_normal;
out float v_plane;
out float v_drawn_height;

void write_terrain(vec3 bare, vec3 bare_normal_in_mesh, vec3 drawn)
{
  v_point = (height_map.from_mesh * vec4(bare, 1.0)).xyz;
  v_normal = normalize((height_map.normal_from_mesh * vec4(bare_normal_in_mesh, 0.0)).xyz);
  v_plane = dot(v_point, v_normal);
  v_drawn_height = (height_map.from_mesh * vec4(drawn, 1.0)).z;
  gl_Position = clip_position(v_point);
}
