#include "solid/shading.glsl"

out vec4 result;

void main()
{
  result = vec4(solid_colour(true), 1.0);
}
