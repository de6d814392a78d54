// The top of the shadow of the next four texels towards the light, and of all beyond the map.
#include "shadows/sweep.glsl"

uniform sampler2D coarser_surface;
uniform sampler2D coarser_shadow;

// Where the coarser map has the ground in shadow, the top of that shadow.
float shadow_from_beyond(vec2 texel)
{
  ivec2 size = textureSize(coarser_shadow, 0);
  vec2 at = (place_of(texel) - height_map.coarser.xy) / height_map.coarser.z + 0.5 * vec2(size) - 0.5;
  ivec2 first = clamp(ivec2(at), ivec2(0), size - 2);
  vec2 part = clamp(at - vec2(first), 0.0, 1.0);
  vec2 sums = vec2(0.0);
  for (int i = 0; i < 4; i++) {
    ivec2 corner = ivec2(i % 2, i / 2);
    vec2 weights = mix(1.0 - part, part, vec2(corner));
    float top = texelFetch(coarser_shadow, first + corner, 0).x;
    if (!is_ground(top)) {
      return EMPTY;
    }
    sums += weights.x * weights.y * vec2(top, texelFetch(coarser_surface, first + corner, 0).x);
  }
  return sums.x > sums.y ? sums.x : EMPTY;
}

void main()
{
  vec3 to_light = bearing();
  float top = EMPTY;
  for (int i = 1; i <= 4; i++) {
    vec2 texel = gl_FragCoord.xy + to_light.xy * float(i);
    if (is_in_map(texel)) {
      top = max(top, carried(height_at(texel), float(i), to_light));
    }
    else if (height_map.coarser.z > 0.0) {
      top = max(top, carried(shadow_from_beyond(texel), float(i), to_light));
    }
  }
  shadow_top = vec4(top);
}
