// Writes the point of the bare ground behind each pixel, for the billboards to shade.
#include "view.glsl"
#include "craters/ground_data.glsl"
#include "craters/footprint.glsl"

out vec4 position_and_depth;
out vec4 normal_and_footprint;

// How far a transformed point may be off, as a share of its distance from the world's origin.
#define ROUNDING 3e-7

// A little nearer than Blender drew it, so that rounding and jitter do not hide it.
float biased_depth(vec3 point)
{
  // Far from the origin, the ground at one's feet is off by more than the depth's own rounding.
  float error = ROUNDING * (length(point) + ground.origin_distance) * gl_FragCoord.w;
  vec4 depth_row = vec4(0.0, 0.0, 0.5, 0.5 - gl_FragCoord.z) * view.view_projection;
  float pixels = ground.depth_slack + error * 0.5 * view.size.y * abs(view.projection[1][1]);
  return gl_FragCoord.z - pixels * fwidth(gl_FragCoord.z) - error * length(depth_row.xyz) - 4e-7;
}

// `offset` is how far relief has moved the point.
void write_ground(vec3 point, vec3 normal, vec3 offset)
{
  position_and_depth = vec4(point, max(biased_depth(point), 1e-9));
  normal_and_footprint = vec4(normalize(normal), log_footprint(point));
#ifdef CLIPPED
  if (dot(ground.clip_plane, vec4(point + offset, 1.0)) < 0.0) {
    discard;
  }
#endif
}
