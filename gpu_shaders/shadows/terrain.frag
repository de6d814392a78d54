// The bare ground from above, in the buffers that craters/relief.glsl reads.
#include "shadows/height_map.glsl"

in vec3 v_point;
in vec3 v_normal;
in float v_plane;
in float v_drawn_height;

out vec4 point_and_cover;
out vec4 normal_and_footprint;
// The heights of the smooth surface that the normals describe, and of the mesh that is drawn.
out vec4 heights;

void main()
{
  // A face may be a million texels wide, and its interpolated x and y then too inexact.
  point_and_cover = vec4(place_of(gl_FragCoord.xy), v_point.z, 1.0);
  vec3 normal = normalize(v_normal);
  normal_and_footprint = vec4(normal, log2(height_map.texel));
  // Half way up to the vertices' tangent planes, or a smooth hill would cast the shadow of its facets.
  float bulge = 0.5 * (v_plane - dot(v_point, v_normal));
  heights = vec4(v_point.z + bulge / max(normal.z, 0.3), v_drawn_height, 0.0, 0.0);
}
