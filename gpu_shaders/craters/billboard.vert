// Puts a quad over the pixels that a crater can change, and turns the light and the eye into the
// crater's tangent space.
#include "view.glsl"
#include "craters/ground_data.glsl"
#include "craters/crater.glsl"

// The greatest diameter in this layer, in the set's own units.
uniform float layer_limit;

// Directions with w = 0; or places, in rim radii from the centre, with w = 1.
flat out vec4 v_light;
flat out vec4 v_eye;

vec4 from_centre(vec4 source, Crater crater)
{
  return source.w > 0.5 ? vec4((source.xyz - crater.centre) * (2.0 / crater.diameter), 1.0) : source;
}

vec4 clip_row(int row)
{
  mat4 m = view.view_projection;
  return vec4(m[0][row], m[1][row], m[2][row], m[3][row]);
}

// The maximum of a linear function of position within a sphere.
float max_in_sphere(vec4 plane, vec3 centre, float radius)
{
  return dot(plane, vec4(centre, 1.0)) + radius * length(plane.xyz);
}

// How far the ground's bounds reach above or below the billboard.
float thickness(Crater crater)
{
  vec3 middle = (ground.to_world * vec4(ground.box_middle, 1.0)).xyz;
  vec3 along_axes = (vec4(crater.frame[2], 0.0) * ground.to_world).xyz;
  return abs(dot(middle - crater.centre, crater.frame[2])) + dot(abs(along_axes), ground.box_half);
}

void main()
{
  gl_Position = CULLED;
  Crater crater;
  if (!read_crater(instance_entry(), crater)) {
    return;
  }
  float radius = bounding_radius(crater);
  vec4 x = clip_row(0), y = clip_row(1), z = clip_row(2), w = clip_row(3);
  float in_frustum = min(
      min(max_in_sphere(w + x, crater.centre, radius), max_in_sphere(w - x, crater.centre, radius)),
      min(max_in_sphere(w + y, crater.centre, radius), max_in_sphere(w - y, crater.centre, radius)));
  float nearest_w = -max_in_sphere(-w, crater.centre, radius);

  vec3 outwards = towards_eye(crater.centre);
  float facing = min(abs(dot(outwards, crater.frame[2])), 1.0);
  float pixels = crater.diameter * 0.5 * view.size.y * abs(view.projection[1][1]);
  pixels /= max(nearest_w, 1e-20);
  // A large crater need not wipe a layer whose own craters are too small to be seen there.
  bool has_work = pixels * layer_limit * crater_set.scale > crater_set.least_pixels * crater.diameter;
  pixels *= sqrt(max(facing, 0.1));
  float opacity = smoothstep(crater_set.least_pixels, crater_set.full_pixels, pixels);
  if (!has_work || opacity <= 0.0 || in_frustum < 0.0 ||
      max_in_sphere(w, crater.centre, radius) <= 0.0) {
    return;
  }
  write_varyings(crater, opacity);
  vec4 light = from_centre(ground.light, crater);
  vec4 eye = from_centre(view.eye.w > 0.5 ? view.eye : vec4(outwards, 0.0), crater);
  v_light = vec4(light.xyz * crater.frame, light.w);
  v_eye = vec4(eye.xyz * crater.frame, eye.w);

  if (-max_in_sphere(-w, crater.centre, 2.0 * radius) <= 0.0) {
    gl_Position = vec4(corner.xy, -1.0, 1.0);  // the eye is nearly inside the bounding sphere
    return;
  }
  // The quad faces the eye from the front of the sphere, and is as flat as the ground allows.
  vec3 across = facing < 0.999 ? normalize(cross(crater.frame[2], outwards)) :
                                 normalize(cross(crater.frame[1], outwards));
  float height = min(radius, radius * facing + thickness(crater) * sqrt(1.0 - facing * facing));
  height = facing < 0.999 ? height : radius;
  vec3 point = crater.centre + radius * (outwards + corner.x * across);
  gl_Position = view.view_projection * vec4(point + corner.y * height * cross(outwards, across), 1.0);
  // At the sphere's least depth, the depth test drops craters behind hills before shading.
  float closeness = max_in_sphere(w - z, crater.centre, radius) / nearest_w;
  gl_Position.z = clamp(1.0 - closeness - 2e-6, -1.0, 0.999999) * gl_Position.w;
}
