// Turns the sums of solid/transparent.frag into one premultiplied layer.
in vec2 uv;

out vec4 result;

uniform sampler2D weighted;
uniform sampler2D absorption;

void main()
{
  vec4 sum = texelFetch(weighted, ivec2(gl_FragCoord.xy), 0);
  float alpha = 1.0 - exp(-texelFetch(absorption, ivec2(gl_FragCoord.xy), 0).r);
  result = vec4(sum.rgb / max(sum.a, 1e-6), 1.0) * alpha;
}
