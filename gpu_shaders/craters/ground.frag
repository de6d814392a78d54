// The ground point behind each pixel, for the billboards to shade.
#include "craters/ground_data.glsl"
#include "craters/footprint.glsl"

in vec3 v_position;
in vec3 v_ground_normal;

out vec4 position_and_depth;
out vec4 normal_and_footprint;

void main()
{
  // A little nearer than Blender drew it, so that rounding and jitter do not hide it.
  float depth = gl_FragCoord.z - ground.depth_slack * fwidth(gl_FragCoord.z) - 4e-7;
  position_and_depth = vec4(v_position, max(depth, 1e-9));
  normal_and_footprint = vec4(normalize(v_ground_normal), log_footprint(v_position));
#ifdef CLIPPED
  if (dot(ground.clip_plane, vec4(v_position, 1.0)) < 0.0) {
    discard;
  }
#endif
}
