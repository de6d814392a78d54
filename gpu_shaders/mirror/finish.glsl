// One mirror, from mirror/viewport/composite.py.
struct FinishData {
  mat4 to_clip;
  mat4 to_ray;  // from clip x and y to the ray's direction in the world
  vec3 normal;
  vec3 tint;
  vec3 background_low;
  vec3 background_high;
  vec4 content;  // the part of the viewport, in 0..1, where anything is reflected
  vec4 height_row;  // as distance.glsl takes them
  vec4 climb_row;
  vec2 viewport_pixel;  // the size of one, in 0..1
  vec2 reflection_texel;
  float background_gradient;  // 0 none, 1 linear, 2 radial
  float depth_bias;
  float strength;
  float fresnel_gain;  // what is added to the strength at a grazing angle
};
layout(std140) uniform FinishBlock { FinishData finish; };
