// Billboards shade a diced ground as they would the bare one, so nothing shows where its faces
// change size. The mesh gives only the silhouette and the depth.
#include "craters/ground_buffers.glsl"

in vec3 v_position;
in vec3 v_ground_normal;
in vec3 v_offset;
in vec3 v_drawn_normal;

out vec4 relief_offset;
out vec4 drawn_normal;

void main()
{
  relief_offset = vec4(v_offset, 0.0);
  drawn_normal = vec4(normalize(v_drawn_normal), 0.0);
  // Rounding can show a skirt where Blender drew the ground, so a skirt takes the ground's slope.
  float facing = clamp(abs(dot(drawn_normal.xyz, towards_eye(v_position + v_offset))), 0.1, 1.0);
  write_ground(v_position, v_ground_normal, v_offset, sqrt(1.0 - facing * facing) / facing);
}
