// log2 of the length of ground that a pixel covers. On a slant it lies between the pixel's two
// sides: the longer one would blur, and the shorter one sparkle.
float log_footprint(vec3 point)
{
  vec3 x = dFdx(point);
  vec3 y = dFdy(point);
  vec2 sides = 0.5 * log2(max(vec2(dot(x, x), dot(y, y)), 1e-36));
  return mix(min(sides.x, sides.y), max(sides.x, sides.y), 0.65) - 0.25;
}
