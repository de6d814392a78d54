// Where a bumped surface's ray meets the scene. The ray is marched through the depth of the flat
// reflection, as screen-space reflections are through the picture's (McGuire and Mara 2014).
#include "mirror/finish.glsl"
#include "mirror/distance.glsl"

uniform sampler2D depth;

// `at` is x, y and depth, each in 0..1.
float height_of(vec3 at)
{
  vec4 clip = clip_point(at.xy, at.z);
  return dot(finish.height_row, clip) / dot(finish.inverse_w_row, clip);
}

float depth_at(vec2 uv)
{
  ivec2 size = textureSize(depth, 0);
  return texelFetch(depth, clamp(ivec2(uv * vec2(size)), ivec2(0), size - 1), 0).r;
}

bool is_behind_depth(float own, float nearest)
{
  return nearest < 1.0 && own >= nearest;
}

// `passed` is the depth of what the ray was last in front of. A step may carry it past that
// object's outline and through its surface at once.
bool is_behind_scene(vec3 at, float passed)
{
  return is_behind_depth(at.z, min(depth_at(at.xy), passed));
}

// From the surface at `uv`, whose clip w is given, along a unit direction of the world. Returns
// the place in the reflection to show.
vec2 marched(vec2 uv, float w, vec3 direction)
{
  vec4 start = clip_point(uv, 0.5);
  start.z = -dot(finish.height_row, start) / finish.height_row.z;
  vec4 heading = finish.to_reflection * vec4(direction, 0.0);
  float reach = 1.01 * finish.greatest_height / max(dot(direction, finish.normal), 1e-4);
  // A ray that comes back towards the eye stops short of it.
  reach = heading.w < 0.0 ? min(reach, -0.5 * w / heading.w) : reach;
  vec4 end = start * w + heading * reach;
  vec3 first = start.xyz * 0.5 + 0.5;
  vec3 path = end.xyz / end.w * 0.5 + 0.5 - first;

  float texels = length(path.xy / finish.reflection_texel);
  float steps = clamp(ceil(texels / 3.0), 1.0, 24.0);
  // The last point known to be in front of the scene, as a share of the path, and the depth there.
  float clear = 0.0, clear_depth = depth_at(first.xy);
  bool was_behind = false;
  float count = 0.0;
  while (count < steps) {
    // Neighbouring rays all step on to a crossing first, so that they refine theirs side by side.
    float near, far, passed;
    bool has_crossed = false;
    while (count < steps && !has_crossed) {
      count += 1.0;
      near = clear;
      far = count / steps;
      vec3 at = first + path * far;
      float here = depth_at(at.xy);
      bool is_behind = is_behind_depth(at.z, here);
      passed = is_behind ? 1.0 : clear_depth;
      has_crossed = !was_behind && is_behind_depth(at.z, min(here, passed));
      was_behind = is_behind;
      clear = is_behind ? clear : far;
      clear_depth = is_behind ? clear_depth : here;
    }
    if (!has_crossed) {
      break;
    }
    for (int halving = 0; halving < 5; halving++) {
      float middle = 0.5 * (near + far);
      bool is_past = is_behind_scene(first + path * middle, passed);
      far = is_past ? middle : far;
      near = is_past ? near : middle;
    }
    vec3 before = first + path * near;
    vec3 after = first + path * far;
    if (is_behind_scene(vec3(before.xy, after.z), 1.0)) {
      return before.xy;
    }
    // It has come in at an object's side, unless it is passing far behind that object.
    float met = height_of(vec3(after.xy, depth_at(after.xy)));
    if (is_behind_scene(after, 1.0) && met > 0.93 * height_of(before)) {
      return after.xy;
    }
  }
  // What is hidden behind an object is taken to look like what is beside it, clear of its outline.
  clear = was_behind ? max(clear - 4.0 / max(texels, 1.0), 0.0) : clear;
  return first.xy + path.xy * clear;
}
