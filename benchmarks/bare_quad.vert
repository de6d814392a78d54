// The peer of gpu_craters.py, which puts view.glsl and craters/decode.glsl ahead of this.
in vec3 position;
in vec3 colour;
in float diameter;
in vec2 corner;

out vec2 uv;
flat out vec3 light;

void main()
{
  mat3 frame = decode_frame(colour);
  uv = (vec2(0.5, 1.5) + 0.25 * corner) / vec2(4.5, 6.0);
  light = vec3(0.86, 0.35, 0.37) * frame;
  gl_Position = view.view_projection * vec4(position + frame * vec3(corner, 0) * diameter / 2, 1);
}
