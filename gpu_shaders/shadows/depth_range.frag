// The least and the greatest depth in each tile of a part of the view.
#include "craters/offsets.glsl"
#include "shadows/receiver.glsl"

// The first pixel of the part, and the size of a tile.
uniform vec4 tiling;

out vec4 range;

void main()
{
  vec2 tile = floor(gl_FragCoord.xy);
  ivec2 first = ivec2(tiling.xy + tile * tiling.zw);
  ivec2 end = max(ivec2(tiling.xy + (tile + 1.0) * tiling.zw), first + 1);
  range = vec4(1e30, -1e30, 0.0, 0.0);
  for (int y = first.y; y < end.y; y++) {
    for (int x = first.x; x < end.x; x++) {
      vec4 position = receiver_at(ivec2(x, y));
      if (position.w != 0.0) {
        bool is_moved = position.w > 0.0 && ground.is_diced > 0.5;
        vec3 offset = is_moved ? texelFetch(ground_offsets, ivec2(x, y), 0).xyz : vec3(0.0);
        float depth = -(view.view_matrix * vec4(position.xyz + offset, 1.0)).z;
        range.xy = vec2(min(range.x, depth), max(range.y, depth));
      }
    }
  }
}
