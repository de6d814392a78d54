#include "craters/ground_buffers.glsl"

in vec3 v_position;
in vec3 v_ground_normal;

// Across a face of kilometres, interpolation is off by millimetres, which shows at one's feet.
// This slides the point along the ground, back onto the ray of its pixel.
vec3 on_ray(vec3 point, vec3 normal)
{
  vec2 clip = gl_FragCoord.xy * view.size.zw * 2.0 - 1.0;
  vec4 a = vec4(1.0, 0.0, 0.0, -clip.x) * view.view_projection;
  vec4 b = vec4(0.0, 1.0, 0.0, -clip.y) * view.view_projection;
  vec3 across_a = cross(b.xyz, normal), across_b = cross(normal, a.xyz);
  vec3 slide = (across_a * dot(a, vec4(point, 1.0)) + across_b * dot(b, vec4(point, 1.0))) /
               dot(a.xyz, across_a);
  float most = 4e-6 * length((ground.to_world * vec4(ground.box_half, 0.0)).xyz);
  return length(slide) < most ? point - slide : point;
}

void main()
{
  write_ground(on_ray(v_position, v_ground_normal), v_ground_normal, vec3(0.0), 0.0);
}
