// An object in the buffers from which the craters' light shades it again.
#include "solid/shading.glsl"

// The depth is negated, which tells an object from a ground.
out vec4 point_and_depth;
out vec4 facing_normal;
// The factor that takes Solid shading's lighting out of its colour, and its brightness with that.
out vec4 unlighting;

void main()
{
  // A little nearer than Blender drew it, so that jitter does not hide it.
  point_and_depth = vec4(point, -max(gl_FragCoord.z - 0.5 * fwidth(gl_FragCoord.z), 1e-9));
  vec3 face_normal = cross(dFdx(point), dFdy(point));
  face_normal *= sign(dot(face_normal, towards_eye(point)));
  bool is_flat = all(equal(point_normal, vec3(0.0)));
  vec3 normal = normalize(is_flat ? face_normal : point_normal * (gl_FrontFacing ? 1.0 : -1.0));
  facing_normal = vec4(dot(normal, normal) > 0.5 ? normal : towards_eye(point), 0.0);
#ifdef TEXTURED
  vec3 base = image_colour(point_surface.xy).rgb;
#else
  vec3 base = point_colour.rgb;
#endif
  vec3 lit = max(solid_colour(true), 1e-3);
  unlighting = vec4(base / lit, dot(lit, vec3(1.0 / 3.0)));
}
