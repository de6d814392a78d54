// An object in a shadow map: its distance along the light's axis.
#include "solid/shading.glsl"

out vec4 distance_from_light;

void main()
{
  solid_colour(true);  // for the holes that it cuts
  distance_from_light = vec4(dot(point, view.forward.xyz));
}
