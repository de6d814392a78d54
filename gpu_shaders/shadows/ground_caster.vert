#include "view.glsl"

in vec3 position;

out float v_distance;

// To world axes, with the origin at the view's.
uniform mat4 from_mesh;

void main()
{
  vec4 point = from_mesh * vec4(position, 1.0);
  v_distance = dot(point.xyz, view.forward.xyz);
  gl_Position = view.view_projection * point;
}
