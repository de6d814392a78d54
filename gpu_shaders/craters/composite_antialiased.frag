// As composite.frag, but correct in pixels that anti-aliasing has mixed.
#include "craters/edges.glsl"

out vec4 colour;

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  vec4 own = factor_at(pixel);
  vec4 surface = surface_at(pixel);
  // shadows/object_edges.frag marks the pixels whose factors it has mixed already.
  bool is_mixed = own.b < 0.0 && own.r > 0.0;
  if (!is_mixed && is_on_edge(pixel, surface, false)) {
    own = vec4(edge_factor(pixel, surface), 1e-9);
  }
  if (own.w <= 0.0) {
    discard;
  }
  colour = vec4(abs(own.rgb), 1.0);
  gl_FragDepth = own.w;
}
