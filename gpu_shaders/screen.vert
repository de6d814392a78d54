// A rectangle of the buffer: left, bottom, right and top in clip coordinates.
in vec2 corner;

out vec2 uv;

uniform vec4 rectangle;

void main()
{
  gl_Position = vec4(mix(rectangle.xy, rectangle.zw, corner), 0.0, 1.0);
  uv = gl_Position.xy * 0.5 + 0.5;
}
