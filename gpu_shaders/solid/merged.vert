// Many objects in one mesh.
#include "solid/vertex.glsl"

void main()
{
  point = widened(position + origin, normal);
  point_normal = normal;
  point_colour = colour;
  point_surface = surface;
  gl_Position = view.view_projection * vec4(point, 1.0);
}
