// One crater's contribution to a baked texel. The scale is fixed, so mipmaps need no blending.
#define NEAREST_LEVEL
#include "craters/rubble.glsl"
#include "craters/soil.glsl"

flat in float v_island;

// For NORMAL the gradient of the height in world space, for SOIL its share, else the height and
// the log albedo; and how much of older craters is wiped out.
out vec4 contribution;

void main()
{
  vec4 position = texelFetch(ground_positions, ivec2(gl_FragCoord.xy), 0);
  Relief relief;
  // A crater's rectangles on two islands may overlap.
  if (position.w != v_island || !read_relief(position.xyz, vec2(0.0), relief)) {
    discard;
  }
  add_rubble(relief);
#ifdef SOIL
  vec3 values = soil_share(relief);
#elif defined(NORMAL)
  vec3 turned_back = relief.ground_normal * vec3(-1.0, -1.0, 1.0);
  vec3 values = tangent_frame() * levelled(vec3(relief.slope, 0.0), turned_back);
#else
  vec3 values = vec3(relief.height / v_centre.w, relief.albedo, 0.0);
#endif
  contribution = vec4(values * relief.opacity, relief.wipe);
}
