// One level of the pyramid that blur_start.frag describes.
in vec2 uv;

uniform sampler2D colours;
uniform sampler2D tallies;
uniform float level;

// The share of a pixel that stays on this level.
float kept(vec4 colour, vec2 tally)
{
  return clamp(level + 1.0 - tally.x / max(colour.a, 1e-6), 0.0, 1.0);
}

vec4 four_taps(sampler2D source, float texels)
{
  vec2 step = texels / vec2(textureSize(source, 0));
  vec2 other = vec2(step.x, -step.y);
  return 0.25 * (textureLod(source, uv - step, 0.0) + textureLod(source, uv + step, 0.0) +
                 textureLod(source, uv - other, 0.0) + textureLod(source, uv + other, 0.0));
}
