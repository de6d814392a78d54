// Lays the reflection over the mirror's own colour. BEHIND_VEIL draws only the pixels that
// transparent surfaces cover, and BESIDE_VEIL only the others.
#include "mirror/reflected.glsl"
#include "mirror/veil.glsl"

out vec4 result;

void main()
{
  result = reflection_here();
#ifdef BESIDE_VEIL
  if (veil_here().a > 0.0) {
    discard;
  }
#endif
#ifdef BEHIND_VEIL
  vec4 before = veil_here();
  if (before.a == 0.0) {
    discard;
  }
  result.rgb = before.rgb + (1.0 - before.a) * result.rgb;
#endif
}
