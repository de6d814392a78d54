// Puts a quad over the pixels that a crater can change, and turns the light into the
// crater's tangent space.
#include "view.glsl"
#include "craters/ground_data.glsl"
#include "craters/crater.glsl"

// The greatest diameter in this layer, in the set's own units.
uniform float layer_limit;
// From this many pixels across, the height maps of cast shadows take over a rim's shadow. 0 without them.
uniform float mapped_above;

// On a diced ground: how far relief has moved each centre, and the size of the faces there.
uniform sampler2D crater_lifts;

// A direction with w = 0; or a place, in rim radii from the centre, with w = 1.
flat out vec4 v_light;
// How far, and which way, what is seen moves with its height.
flat out vec2 v_slant;
// The strength of the rim's shadow.
flat out float v_shadow;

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
float thickness(vec3 centre, vec3 normal)
{
  vec3 middle = (ground.to_world * vec4(ground.box_middle, 1.0)).xyz;
  vec3 along_axes = (vec4(normal, 0.0) * ground.to_world).xyz;
  return abs(dot(middle - centre, normal)) + dot(abs(along_axes), ground.box_half);
}

void main()
{
  gl_Position = CULLED;
  Crater crater;
  if (!read_crater(instance_entry(), crater)) {
    return;
  }
  // The quad goes where relief has taken the crater. The fragment stage works on the bare ground.
  vec4 lift = ground.is_diced > 0.5 ? texelFetch(crater_lifts, crater.texel, 0) : vec4(0.0);
  vec3 centre = crater.centre + (ground.to_world * vec4(lift.xyz, 0.0)).xyz;
  float radius = bounding_radius(crater) * ground.widening;
  vec4 x = clip_row(0), y = clip_row(1), z = clip_row(2), w = clip_row(3);
  float in_frustum = min(
      min(max_in_sphere(w + x, centre, radius), max_in_sphere(w - x, centre, radius)),
      min(max_in_sphere(w + y, centre, radius), max_in_sphere(w - y, centre, radius)));
  float nearest_w = -max_in_sphere(-w, centre, radius);

  vec3 outwards = towards_eye(centre);
  float facing = min(abs(dot(outwards, crater.frame[2])), 1.0);
  float pixels = crater.diameter * 0.5 * view.size.y * abs(view.projection[1][1]);
  pixels /= max(-max_in_sphere(-w, centre, bounding_radius(crater)), 1e-20);
  // A large crater need not wipe a layer whose own craters are too small to be seen there.
  bool has_work = pixels * layer_limit * crater_set.scale > crater_set.least_pixels * crater.diameter;
  pixels *= sqrt(max(facing, 0.1));
  float opacity = smoothstep(crater_set.least_pixels, crater_set.full_pixels, pixels);
  if (!has_work || opacity <= 0.0 || in_frustum < 0.0 ||
      max_in_sphere(w, centre, radius) <= 0.0) {
    return;
  }
  write_varyings(crater, opacity);
  vec4 light = from_centre(ground.light, crater);
  v_light = vec4(light.xyz * crater.frame, light.w);
  bool is_raised = crater.diameter >= crater_set.raised_above;
  v_slant = is_raised ? vec2(0.0) : crater_set.parallax * (outwards * crater.frame).xy;
  v_shadow = crater_set.shadows;
  if (mapped_above > 0.0) {
    v_shadow *= 1.0 - smoothstep(mapped_above, 2.0 * mapped_above, pixels);
  }
  if (is_raised && ground.has_true_shadows > 0.5 && lift.w > 0.0) {
    // A rim that is enough faces across has cast its own shadow already.
    v_shadow *= 1.0 - smoothstep(3.0, 10.0, crater.diameter / (lift.w * crater_set.scale));
  }

  if (-max_in_sphere(-w, centre, 2.0 * radius) <= 0.0) {
    gl_Position = vec4(corner.xy, -1.0, 1.0);  // the eye is nearly inside the bounding sphere
    return;
  }
  // The quad faces the eye from the front of the sphere, and is as flat as the ground allows.
  vec3 across = facing < 0.999 ? normalize(cross(crater.frame[2], outwards)) :
                                 normalize(cross(crater.frame[1], outwards));
  float height = min(radius, radius * facing + thickness(centre, crater.frame[2]) * sqrt(1.0 - facing * facing));
  height = facing < 0.999 ? height : radius;
  vec3 point = centre + radius * (outwards + corner.x * across);
  gl_Position = view.view_projection * vec4(point + corner.y * height * cross(outwards, across), 1.0);
  // At the sphere's least depth, the depth test drops craters behind hills before shading.
  float closeness = max_in_sphere(w - z, centre, radius) / nearest_w;
  gl_Position.z = clamp(1.0 - closeness - 2e-6, -1.0, 0.999999) * gl_Position.w;
}
