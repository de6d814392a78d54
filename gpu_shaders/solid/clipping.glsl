// The viewport's clipping region (Alt+B), from Frame.clipping_region. Planes of zeros clip nothing.
struct ClippingData {
  vec4 planes[6];
};
layout(std140) uniform ClippingBlock { ClippingData clipping; };

bool is_clipped(vec3 place)
{
  float least = 0.0;
  for (int index = 0; index < 6; index++) {
    least = min(least, dot(clipping.planes[index], vec4(place, 1.0)));
  }
  return least < 0.0;
}
