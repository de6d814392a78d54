// Lays the reflection over the mirror's own colour. `veil` holds the transparent surfaces between
// it and the eye: BEHIND_VEIL draws only the pixels that they cover, and BESIDE_VEIL the others.
#include "mirror/reflected.glsl"

in vec3 ray;

out vec4 result;

uniform sampler2D veil;

void main()
{
  result = vec4(reflected(gl_FragCoord.xy * finish.pixel.xy), reflectance(ray));
#if defined(BEHIND_VEIL) || defined(BESIDE_VEIL)
  vec4 before = texelFetch(veil, ivec2(gl_FragCoord.xy), 0);
  bool is_veiled = before.a > 0.0 && before.a < 0.999;
#ifdef BEHIND_VEIL
  result.rgb = before.rgb + (1.0 - before.a) * result.rgb;
  is_veiled = !is_veiled;
#endif
  if (is_veiled) {
    discard;
  }
#endif
}
