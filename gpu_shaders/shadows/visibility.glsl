// The share of the light that passes the ground itself (red), and all else (green).
uniform sampler2D visibilities;

float visibility_at(ivec2 pixel)
{
  vec2 both = texelFetch(visibilities, pixel, 0).xy;
  return min(both.x, both.y);
}
