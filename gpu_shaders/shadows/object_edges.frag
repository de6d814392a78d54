// The factors on and beside objects. Anti-aliasing has mixed many small faces in Blender's pixels,
// so their factors are mixed likewise, each by the brightness that it applies to.
#include "craters/ground_data.glsl"
#include "shadows/receiver.glsl"

// From object_light.frag.
uniform sampler2D lighting;

// A negative blue tells the composite that the pixel's edges are dealt with.
out vec4 factor_and_depth;

// Far from the world's origin, Blender's own depth is off by more than its rounding.
float biased_depth(vec3 point, float depth)
{
  float error = 6e-7 * (length(point) + ground.origin_distance);
  float w = (view.view_projection * vec4(point, 1.0)).w;
  vec4 depth_row = vec4(0.0, 0.0, 0.5, 0.5 - depth) * view.view_projection;
  return max(depth - (error + 0.5 * pixel_at(point)) * length(depth_row.xyz) / w - 4e-7, 1e-9);
}

ivec2 in_view(ivec2 pixel)
{
  return clamp(pixel, ivec2(0), ivec2(view.size.xy) - 1);
}

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  float least = 0.0;
  for (int i = 0; i < 25; i++) {
    least = min(least, texelFetch(ground_positions, in_view(pixel + ivec2(i % 5 - 2, i / 5 - 2)), 0).w);
  }
  // Blender's depth may be of a sample anywhere in the pixel, so it takes the nearest round it.
  // A pixel that failed the depth test would stay as bright as it was.
  vec4 nearest = receiver_at(pixel);
  if (least == 0.0 || nearest.w == 0.0) {
    discard;
  }
  vec4 sum = vec4(0.0);
  bool is_outline = false;
  for (int i = 0; i < 9; i++) {
    ivec2 offset = ivec2(i % 3 - 1, i / 3 - 1);
    vec4 beside = receiver_at(in_view(pixel + offset));
    nearest = beside.w < 0.0 && -beside.w < abs(nearest.w) ? beside : nearest;
    is_outline = is_outline || beside.w == 0.0;
    vec4 lit = texelFetch(lighting, in_view(pixel + offset), 0);
    sum += (offset.x == 0 ? 3.0 : 1.0) * (offset.y == 0 ? 3.0 : 1.0) * lit.w * vec4(lit.rgb, 1.0);
  }
  vec3 mixed = max(sum.rgb / sum.w, 1e-6) * vec3(1.0, 1.0, -1.0);
  // Only the composite knows what lies behind an outline.
  factor_and_depth.rgb = is_outline ? texelFetch(lighting, pixel, 0).rgb : mixed;
  factor_and_depth.w = nearest.w > 0.0 ? nearest.w : biased_depth(nearest.xyz, -nearest.w);
}
