// One mirror, as viewport/mirror/coats.py lays it out.
struct FinishData {
  mat4 to_clip;
  mat4 to_ray;      // from clip x and y to the ray's direction in the world
  vec4 normal;      // w: the depth bias
  vec4 tint;        // w: strength
  vec4 content;     // the part of the viewport, in 0..1, where anything is reflected
  vec4 height;
  vec4 climb;
  vec4 sky_low;   // w: 0 plain, 1 a linear gradient, 2 a radial one
  vec4 sky_high;  // w: how much is added to the strength at a grazing angle
  vec4 pixel;     // 1 / the viewport's size; 1 / the reflection's size
};
layout(std140) uniform FinishBlock { FinishData finish; };
