// Writes a mirror's number wherever it is visible.
#include "mirror/foreground.glsl"
#include "mirror/place.glsl"

out vec4 result;

uniform sampler2D scene_depth;
uniform vec2 depth_corner;  // the pixel at which `scene_depth` begins
uniform float number;

void main()
{
  float depth = texelFetch(scene_depth, ivec2(gl_FragCoord.xy - depth_corner), 0).r;
  bool is_hidden = gl_FragCoord.z > depth && foreground_here().a == 0.0;
  if (is_hidden || is_cut_away(place_at(gl_FragCoord.xy * finish.viewport_pixel).xy)) {
    discard;
  }
  result = vec4(number);
}
