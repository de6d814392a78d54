// From the top of the shadow of the next `stride` texels, that of four times as many.
#include "shadows/sweep.glsl"

uniform float stride;

void main()
{
  vec3 to_light = bearing();
  float top = texelFetch(heights, ivec2(gl_FragCoord.xy), 0).x;
  for (int i = 1; i < 4; i++) {
    vec2 texel = gl_FragCoord.xy + to_light.xy * (stride * float(i));
    if (is_in_map(texel)) {
      top = max(top, carried(height_at(texel), stride * float(i), to_light));
    }
  }
  shadow_top = vec4(top);
}
