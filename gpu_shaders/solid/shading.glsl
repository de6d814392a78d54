// A surface as Solid shading shows it, under STUDIO, MATCAP or FLAT lighting, TEXTURED or not.
#include "view.glsl"
#include "solid/clipping.glsl"
#include "solid/studio.glsl"

in vec3 point;
in vec3 point_normal;
in vec4 point_colour;
in vec4 point_surface;

uniform vec4 clip_plane;
// The least height of a face that lies along the plane, and of a steep one, for each unit of clip w.
uniform vec2 least_height;
// x: 0 repeat, 1 extend, 2 clip, 3 mirror. y: closest texel. z: premultiplied. w: least alpha.
uniform vec4 sampling;
uniform sampler2D image;
uniform sampler2D matcap_diffuse;
uniform sampler2D matcap_specular;

// Blender's texture of an image always repeats and filters, so the rest is done by hand.
vec4 image_colour(vec2 uv)
{
  vec2 size = vec2(textureSize(image, 0));
  vec2 across = dFdx(uv);
  vec2 up = dFdy(uv);
  float inside = sampling.x == 2.0 && any(notEqual(uv, clamp(uv, 0.0, 1.0))) ? 0.0 : 1.0;
  if (sampling.x == 3.0) {
    uv = 1.0 - abs(mod(uv, 2.0) - 1.0);
  }
  if (sampling.x > 0.0) {
    uv = clamp(uv, 0.5 / size, 1.0 - 0.5 / size);
  }
  vec4 texel;
  if (sampling.y > 0.0) {
    texel = texelFetch(image, ivec2(min(fract(uv) * size, size - 1.0)), 0);
  }
  else {
    texel = textureGrad(image, uv, across, up);
  }
  texel *= inside;
  if (sampling.z > 0.0 && texel.a > 0.0) {
    texel.rgb /= texel.a;
  }
  return texel;
}

vec3 matcap_light(vec3 base, vec3 normal, vec3 to_eye)
{
  // The normal in the frame that the shortest turn from the view axis to this ray gives.
  vec3 n = (view.view_matrix * vec4(normal, 0.0)).xyz;
  vec3 e = (view.view_matrix * vec4(to_eye, 0.0)).xyz;
  vec2 uv = 0.5 + 0.496 * (n.xy - e.xy * (dot(n, e) + n.z) / (1.0 + e.z));
  return base * textureLod(matcap_diffuse, uv, 0.0).rgb + textureLod(matcap_specular, uv, 0.0).rgb;
}

// With `two_sided`, studio lights light the back of a face as if it were the front.
vec3 solid_colour(bool two_sided)
{
  vec3 base = point_colour.rgb;
  vec3 face_normal = cross(dFdx(point), dFdy(point));
#ifdef TEXTURED
  vec4 texel = image_colour(point_surface.xy);
  if (texel.a < sampling.w) {
    discard;
  }
  base = texel.rgb;
#endif
  float rise = dot(face_normal, clip_plane.xyz);
  bool is_steep = rise * rise < 0.5 * dot(face_normal, face_normal);
  float height = dot(clip_plane, vec4(point, 1.0)) * gl_FragCoord.w;
  if (height < (is_steep ? least_height.y : least_height.x) || is_clipped(point)) {
    discard;
  }
#ifdef FLAT
  return base;
#else
  vec3 to_eye = towards_eye(point);
  float side = gl_FrontFacing ? 1.0 : -1.0;
  face_normal *= side * sign(dot(face_normal, to_eye));
  vec3 normal = normalize(all(equal(point_normal, vec3(0.0))) ? face_normal : point_normal);
#ifdef MATCAP
  vec3 lit = matcap_light(base, normal, to_eye);
#else
  normal *= two_sided ? side : 1.0;
  vec3 lit = studio_light(base, point_surface.z, point_surface.w, normal, to_eye);
#endif
  // A sliver has no normal, and the blur would spread its NaN far.
  return dot(normal, normal) > 0.5 ? lit : base * 0.5;
#endif
}
