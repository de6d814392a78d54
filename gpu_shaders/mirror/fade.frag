// Fades the reflection out with its height over the mirror.
#include "mirror/distance.glsl"

in vec2 uv;

out vec4 result;

uniform sampler2D colour;
uniform sampler2D depth;
uniform vec4 height;  // in units of the fade distance
uniform vec4 inverse_w;

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  vec4 clip = clip_point(uv, texelFetch(depth, pixel, 0).r);
  float left = clamp(1.0 - dot(height, clip) / dot(inverse_w, clip), 0.0, 1.0);
  result = texelFetch(colour, pixel, 0) * left * left;
}
