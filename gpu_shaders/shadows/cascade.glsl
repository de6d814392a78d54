// Cascades are drawn from the coarsest on, each blended over the last.
#include "shadows/receiver.glsl"

// The widths of a pixel between which this cascade gives way to the next coarser one.
uniform vec2 fade;

// The share of the light that arrives, and this cascade's weight.
out vec4 visibility;

// `texel` is the point's place in a map of this size.
float cascade_weight(vec3 point, vec2 texel, vec2 size)
{
  vec2 to_edge = min(texel, size - texel);
  return smoothstep(2.0, 8.0, min(to_edge.x, to_edge.y)) *
         (1.0 - smoothstep(fade.x, fade.y, pixel_at(point)));
}
