// The output of light.frag: a factor on the scene's colour, and the ground's depth or 0.
uniform sampler2D factors;

vec4 factor_at(ivec2 pixel)
{
  return texelFetch(factors, clamp(pixel, ivec2(0), textureSize(factors, 0) - 1), 0);
}
