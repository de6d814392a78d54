// Puts a quad over a crater's footprint on one island of the UV map.
#include "craters/crater.glsl"
#include "craters/uv_space.glsl"

// Laid out as crater_list, whose second channel is the island.
uniform sampler2D crater_rectangles;

flat out float v_island;

void main()
{
  gl_Position = CULLED;
  Crater crater;
  if (read_crater(instance_entry(), crater)) {
    write_varyings(crater, 1.0);
    ivec2 texel = ivec2(int(corner.z), gl_InstanceID);
    vec4 rectangle = texelFetch(crater_rectangles, texel, 0);
    v_island = texelFetch(crater_list, texel, 0).y;
    gl_Position = from_uv(mix(rectangle.xy, rectangle.zw, 0.5 + 0.5 * corner.xy));
  }
}
