// A bake draws one square of the UV map at a time: its left, its bottom and its side.
uniform vec3 uv_square;

vec4 from_uv(vec2 coordinates)
{
  return vec4((coordinates - uv_square.xy) / uv_square.z * 2.0 - 1.0, 0.0, 1.0);
}
