// One level of the pyramid that blur_start.frag describes.
#include "mirror/distance.glsl"

in vec2 uv;

uniform sampler2D colours;
uniform sampler2D level_weights;
uniform float pyramid_level;
uniform vec4 climb;
uniform vec2 along;  // the mirror's normal on the screen

// The share of a pixel that stays on this level.
float kept(vec4 colour, vec2 weights)
{
  return clamp(pyramid_level + 1.0 - weights.x / max(colour.a, 1e-6), 0.0, 1.0);
}

// A turned grid, stretched along the normal.
vec4 four_taps(sampler2D source, float texels)
{
  vec2 unit = 0.447 * texels / vec2(textureSize(source, 0));
  float stretch = blur_length(climb, uv);
  vec2 up = along * unit * sqrt(2.0 * stretch * stretch - 1.0);
  vec2 across = vec2(along.y, -along.x) * unit;
  vec2 one = 3.0 * up + across;
  vec2 other = up - 3.0 * across;
  return 0.25 * (textureLod(source, uv - one, 0.0) + textureLod(source, uv + one, 0.0) +
                 textureLod(source, uv - other, 0.0) + textureLod(source, uv + other, 0.0));
}
