// The view, from View.uniform_fields in common/maths/view.py.
struct ViewData {
  mat4 view_matrix;
  mat4 projection;
  mat4 view_projection;
  mat4 inverse_view;
  mat4 inverse_projection;
  vec4 eye;      // w: 1 in perspective, 0 in orthographic
  vec4 forward;
  vec4 size;     // width, height, 1 / width, 1 / height
};
layout(std140) uniform ViewBlock { ViewData view; };

// The unit vector from a world point towards the eye.
vec3 towards_eye(vec3 point)
{
  return view.eye.w > 0.5 ? normalize(view.eye.xyz - point) : -view.forward.xyz;
}
