#include "craters/uv_space.glsl"

in vec2 uv;
in vec3 normal;   // in the ground's own space
in vec4 tangent;  // likewise; w is the sign of the bitangent
in vec3 colour;

out vec3 v_ground_normal;
out vec4 v_tangent;
out vec3 v_colour;

void main()
{
  v_ground_normal = normal;
  v_tangent = tangent;
  v_colour = colour;
  gl_Position = from_uv(uv);
}
