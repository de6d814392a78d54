// Left, bottom, right and top, from -1 to 1.
uniform vec4 rectangle;

in vec3 corner;

void main()
{
  gl_Position = vec4(mix(rectangle.xy, rectangle.zw, 0.5 + 0.5 * corner.xy), 0.0, 1.0);
}
