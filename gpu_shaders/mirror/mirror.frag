// Blends the reflection over the mirror's own colour. BEHIND_FOREGROUND draws only the pixels that
// transparent surfaces cover, and BESIDE_FOREGROUND only the others.
#include "mirror/reflected.glsl"
#include "mirror/foreground.glsl"

out vec4 result;

void main()
{
  if (is_cut_away(place_at(gl_FragCoord.xy * finish.viewport_pixel).xy)) {
    discard;
  }
#ifdef BESIDE_FOREGROUND
  if (foreground_here().a > 0.0) {
    discard;
  }
#endif
  result = reflection_here();
#ifdef BEHIND_FOREGROUND
  vec4 before = foreground_here();
  if (before.a == 0.0) {
    discard;
  }
  result.rgb = before.rgb + (1.0 - before.a) * result.rgb;
#endif
}
