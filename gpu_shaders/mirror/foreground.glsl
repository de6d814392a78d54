// The transparent surfaces between the eye and a mirror, over the opaque ones that hide it.
uniform sampler2D foreground;

// Zero where no transparent surface covers the mirror or an opaque one does.
vec4 foreground_here()
{
  vec4 layer = texelFetch(foreground, min(ivec2(gl_FragCoord.xy), textureSize(foreground, 0) - 1), 0);
  return layer.a < 0.999 ? layer : vec4(0.0);
}
