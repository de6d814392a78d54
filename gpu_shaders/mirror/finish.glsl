// One mirror, from mirror/viewport/composite.py. A place on it is (u, v, 1), along two axes in its
// plane and in the units of its mesh.
struct FinishData {
  mat4 to_clip;
  mat4 to_ray;  // from clip x and y to the ray's direction in the world
  mat4 to_plane;  // from clip x and y to the place, over clip w
  mat4 to_reflection;  // from the world to the clip space of the reflection
  vec3 normal;
  vec3 across;  // the two axes in the world, or zeros where no bump tips the normal
  vec3 along;
  vec3 tint;
  vec3 background_low;
  vec3 background_high;
  vec3 roughness;  // of the three blurred images
  vec3 blur_radii;  // what scales `height_row` for each of them
  vec4 content;  // the part of the viewport, in 0..1, where anything is reflected
  vec4 height_row;  // as distance.glsl takes them
  vec4 inverse_w_row;
  vec4 climb_row;
  vec4 cuts[7];  // lines past which it is clipped
  vec4 borders[8];  // lines at which a sweep curves away, and the reflection has faded out
  vec4 windows[4];  // the least and the greatest place of each map
  vec2 viewport_pixel;  // the size of one, in 0..1
  vec2 reflection_texel;
  float cut_count;
  float border_count;
  float map_count;
  float greatest_height;  // of anything reflected
  float background_gradient;  // 0 none, 1 linear, 2 radial
  float depth_bias;
  float strength;
  float fresnel_gain;  // what is added to the strength at a grazing angle
  float is_own_finish;  // 1 where the material's maps take the place of strength and tint
  float is_faded;
};
layout(std140) uniform FinishBlock { FinishData finish; };
