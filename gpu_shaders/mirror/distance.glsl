// How far a pixel of the reflection is from the mirror. The rows are those of depth_rows in
// core/reflection.py.
vec4 clip_point(vec2 uv, float depth)
{
  return vec4(vec3(uv, depth) * 2.0 - 1.0, 1.0);
}

// The level of the blur's pyramid that a pixel belongs in; 0 is sharp. `climb` is scaled so that
// the quotient is the blur's radius in pixels.
float blur_level(vec4 height, vec4 climb, vec2 uv, float depth)
{
  vec4 clip = clip_point(uv, depth);
  return log2(1.0 + max(dot(height, clip), 0.0) / max(dot(climb, clip), 1e-12));
}

float nearest_of(vec4 depths)
{
  return min(min(depths.x, depths.y), min(depths.z, depths.w));
}
