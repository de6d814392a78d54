// How far relief has moved the ground point behind this pixel.
#include "craters/ground_data.glsl"

uniform sampler2D ground_offsets;

vec3 ground_offset()
{
  return ground.is_diced > 0.5 ? texelFetch(ground_offsets, ivec2(gl_FragCoord.xy), 0).xyz : vec3(0.0);
}
