// Weighted blended transparency (McGuire and Bavoil 2013, equation 7), as Solid shading has it.
// Both outputs are added up.
#include "solid/shading.glsl"

out vec4 weighted;
out vec4 absorption;

uniform float depth_offset;

void main()
{
  float depth = abs(dot(view.forward.xyz, point) + depth_offset);
  float weight = 10.0 / (1e-5 + pow(depth / 5.0, 2.0) + pow(depth / 200.0, 6.0));
  weighted = vec4(solid_colour(false), 1.0) * clamp(weight, 1e-2, 3e2) * point_colour.a;
  absorption = vec4(-log(max(1.0 - point_colour.a, 1e-4)));
}
