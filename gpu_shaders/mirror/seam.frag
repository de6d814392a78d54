// Carries one mirror's reflection into the pixels that seam_find.frag gave it.
#include "mirror/reflected.glsl"
#include "mirror/veil.glsl"

in vec2 uv;

out vec4 result;

uniform sampler2D seams;
uniform float number;

void main()
{
  vec2 seam = texelFetch(seams, ivec2(gl_FragCoord.xy), 0).xy;
  if (seam.x != number) {
    discard;
  }
  vec4 before = veil_here();
  result = reflection_here();
  result = vec4(before.rgb + (1.0 - before.a) * result.rgb, result.a * seam.y);
}
