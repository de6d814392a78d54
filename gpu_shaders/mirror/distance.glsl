// How far a pixel of the reflection is from the mirror. The rows are those of depth_rows in
// mirror/maths/reflection.py.
vec4 clip_point(vec2 uv, float depth)
{
  return vec4(vec3(uv, depth) * 2.0 - 1.0, 1.0);
}

// A rough surface blurs more along its normal than across it, by the secant of the angle of
// incidence. Past this limit the blur grows wider instead.
float blur_length(vec4 climb_row, vec2 uv)
{
  return 1.0 / clamp(dot(climb_row, clip_point(uv, 0.0)), 0.4, 1.0);
}

// The level of the blur's pyramid that a pixel belongs in; 0 is sharp. `height_row` is scaled so
// that the quotient is the blur's longer radius in pixels.
float blur_level(vec4 height_row, vec4 climb_row, vec2 uv, float depth)
{
  vec4 clip = clip_point(uv, depth);
  float radius = max(dot(height_row, clip), 0.0) / max(dot(climb_row, clip), 1e-6);
  return log2(1.0 + radius / blur_length(climb_row, uv));
}

float nearest_of(vec4 depths)
{
  return min(min(depths.x, depths.y), min(depths.z, depths.w));
}
