// Writes the point of the bare ground behind each pixel, for the billboards to shade.
#include "view.glsl"
#include "craters/ground_data.glsl"
#include "craters/footprint.glsl"

out vec4 position_and_depth;
out vec4 normal_and_footprint;

// How far a transformed point may be off, as a share of its distance from the world's origin.
#define ROUNDING 3e-7

// A little nearer than Blender drew it, so that rounding and jitter do not hide it.
float biased_depth(vec3 point, float least_slope)
{
  // Far from the origin, the ground at one's feet is off by more than the depth's own rounding.
  // It is as far off as the farthest vertex of its face.
  float farthest = length(point) + ground.origin_distance + ground.longest_edge;
  float error = ROUNDING * farthest * gl_FragCoord.w;
  vec4 depth_row = vec4(0.0, 0.0, 0.5, 0.5 - gl_FragCoord.z) * view.view_projection;
  float scale = 0.5 * view.size.y * abs(view.projection[1][1]), rate = length(depth_row.xyz);
  float per_pixel = max(fwidth(gl_FragCoord.z), least_slope * rate / scale);
  return gl_FragCoord.z - (ground.depth_slack + error * scale) * per_pixel - error * rate - 4e-7;
}

// `offset` is how far relief has moved the point. `least_slope` is against the picture's plane.
void write_ground(vec3 point, vec3 normal, vec3 offset, float least_slope)
{
  position_and_depth = vec4(point, max(biased_depth(point, least_slope), 1e-9));
  normal_and_footprint = vec4(normalize(normal), log_footprint(point));
#ifdef CLIPPED
  if (dot(ground.clip_plane, vec4(point + offset, 1.0)) < 0.0) {
    discard;
  }
#endif
}
