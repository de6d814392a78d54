// The point behind a pixel, on the ground or on an object.
#include "view.glsl"

// The ground has a positive w. An object has a negative one, and is measured from the view's origin.
uniform sampler2D ground_positions;

// With w = 0 where there is nothing.
vec4 receiver_at(ivec2 pixel)
{
  vec4 position = texelFetch(ground_positions, pixel, 0);
  return position.w < 0.0 ? position + vec4(view.inverse_view[3].xyz, 0.0) : position;
}

// The width of a pixel at a point's distance.
float pixel_at(vec3 point)
{
  float w = (view.view_projection * vec4(point, 1.0)).w;
  return 2.0 * w * view.size.w / abs(view.projection[1][1]);
}
