// Instancing. An instance is five texels of the table: three rows of its matrix, its
// colour, and its roughness and metallic.
#include "solid/vertex.glsl"

uniform sampler2D table;

void main()
{
  ivec2 texel = ivec2((gl_InstanceID & 511) * 5, gl_InstanceID >> 9);
  vec4 x = texelFetch(table, texel, 0);
  vec4 y = texelFetch(table, texel + ivec2(1, 0), 0);
  vec4 z = texelFetch(table, texel + ivec2(2, 0), 0);
  vec4 local = vec4(position, 1.0);
  point = vec3(dot(x, local), dot(y, local), dot(z, local)) + origin;
  vec4 finish = texelFetch(table, texel + ivec2(4, 0), 0);
  // Cofactors, scaled by finish.x to about unit size and the sign of the inverse transpose.
  point_normal = normal * mat3(cross(y.xyz, z.xyz), cross(z.xyz, x.xyz), cross(x.xyz, y.xyz)) *
                 finish.x;
  point = widened(point, point_normal);
  point_colour = colour * texelFetch(table, texel + ivec2(3, 0), 0);
  point_surface = vec4(surface.xy, finish.zw);
  gl_Position = view.view_projection * vec4(point, 1.0);
}
