// What the vertex shaders of this folder share. The world's origin is moved to the eye.
#include "view.glsl"

in vec3 position;
in vec3 normal;  // zero on a flat face
in vec4 colour;
in vec4 surface;  // u, v, roughness, metallic

out vec3 point;
out vec3 point_normal;
out vec4 point_colour;
out vec4 point_surface;

uniform vec3 origin;
// How far a strand's surface is pushed out, for each unit of clip w. Else 0.
uniform float widening;

vec3 widened(vec3 place, vec3 outwards)
{
  float w = (view.view_projection * vec4(place, 1.0)).w;
  return widening > 0.0 ? place + normalize(outwards) * widening * w : place;
}
