// Writes the point of the bare ground behind each pixel, for the billboards to shade.
#include "craters/ground_data.glsl"
#include "craters/footprint.glsl"

out vec4 position_and_depth;
out vec4 normal_and_footprint;

// `offset` is how far relief has moved the point.
void write_ground(vec3 point, vec3 normal, vec3 offset)
{
  // A little nearer than Blender drew it, so that rounding and jitter do not hide it.
  float depth = gl_FragCoord.z - ground.depth_slack * fwidth(gl_FragCoord.z) - 4e-7;
  position_and_depth = vec4(point, max(depth, 1e-9));
  normal_and_footprint = vec4(normalize(normal), log_footprint(point));
#ifdef CLIPPED
  if (dot(ground.clip_plane, vec4(point + offset, 1.0)) < 0.0) {
    discard;
  }
#endif
}
