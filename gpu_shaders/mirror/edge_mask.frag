// Writes a mirror's number wherever it is visible.
#include "mirror/foreground.glsl"
#include "mirror/place.glsl"

out vec4 result;

uniform sampler2D scene_depth;
// The corner and the size of `scene_depth`, in pixels. Nothing hides a mirror outside it.
uniform vec4 depth_place;
uniform float number;

void main()
{
  vec2 at = gl_FragCoord.xy - depth_place.xy;
  bool is_hidden = all(greaterThan(at, vec2(0.0))) && all(lessThan(at, depth_place.zw)) &&
                   gl_FragCoord.z > texelFetch(scene_depth, ivec2(at), 0).r &&
                   foreground_here().a == 0.0;
  if (is_hidden || is_cut_away(place_at(gl_FragCoord.xy * finish.viewport_pixel).xy)) {
    discard;
  }
  result = vec4(number);
}
