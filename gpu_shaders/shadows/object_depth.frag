// The depth of the factors on and beside objects. Blender's depth may be of a sample anywhere in the
// pixel, so each takes the nearest round it. A pixel that failed the test would stay lit.
#include "craters/ground_data.glsl"
#include "shadows/receiver.glsl"

out vec4 factor_and_depth;

// Far from the world's origin, Blender's own depth is off by more than its rounding.
float biased_depth(vec3 point, float depth)
{
  float error = 6e-7 * (length(point) + ground.origin_distance);
  float w = (view.view_projection * vec4(point, 1.0)).w;
  vec4 depth_row = vec4(0.0, 0.0, 0.5, 0.5 - depth) * view.view_projection;
  return max(depth - (error + 0.5 * pixel_at(point)) * length(depth_row.xyz) / w - 4e-7, 1e-9);
}

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy), last = ivec2(view.size.xy) - 1;
  vec4 nearest = receiver_at(pixel);
  if (nearest.w == 0.0) {
    discard;
  }
  for (int i = 0; i < 9; i++) {
    vec4 beside = receiver_at(clamp(pixel + ivec2(i % 3 - 1, i / 3 - 1), ivec2(0), last));
    nearest = beside.w < 0.0 && -beside.w < abs(nearest.w) ? beside : nearest;
  }
  if (nearest.w > 0.0) {
    discard;
  }
  factor_and_depth = vec4(0.0, 0.0, 0.0, biased_depth(nearest.xyz, -nearest.w));
}
