// Blends one mirror's reflection into the edge pixels that edge_find.frag assigned to it.
#include "mirror/reflected.glsl"
#include "mirror/foreground.glsl"

in vec2 uv;

out vec4 result;

uniform sampler2D edges;
uniform float number;

void main()
{
  vec2 edge = texelFetch(edges, ivec2(gl_FragCoord.xy), 0).xy;
  if (edge.x != number) {
    discard;
  }
  vec4 before = foreground_here();
  result = reflection_here();
  result = vec4(before.rgb + (1.0 - before.a) * result.rgb, result.a * edge.y);
}
