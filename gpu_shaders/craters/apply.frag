// Multiplies the scene's picture by the factors, wherever the depth test finds the ground in sight.
uniform sampler2D factors;

out vec4 colour;

vec4 factor_at(ivec2 pixel)
{
  return texelFetch(factors, clamp(pixel, ivec2(0), textureSize(factors, 0) - 1), 0);
}

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  vec4 own = factor_at(pixel);
  gl_FragDepth = own.w;
#ifdef GREYS
  if (own.r >= 0.0) {
    discard;
  }
  colour = vec4(-own.rgb, 1.0);
#else
  colour = vec4(abs(own.rgb), 1.0);
  if (own.w <= 0.0) {
#ifdef FRINGE
    // Anti-aliasing spills the ground over the empty background, where a night side would be
    // left with a bright outline.
    vec4 sum = vec4(0.0);
    for (int i = 0; i < 9; i++) {
      vec4 beside = factor_at(pixel + ivec2(i % 3 - 1, i / 3 - 1));
      sum += beside.w > 0.0 ? vec4(abs(beside.rgb), 1.0) : vec4(0.0);
    }
    if (sum.w == 0.0) {
      discard;
    }
    colour.rgb = min(sum.rgb / sum.w, 1.0);
    gl_FragDepth = 1.0;
#else
    discard;
#endif
  }
#endif
}
