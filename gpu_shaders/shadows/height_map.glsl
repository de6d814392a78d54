// A height map, from craters/viewport/shadow_heights.py. Its space has z up from the ground, and
// x and y measured from the map's middle.
struct HeightMapData {
  mat4 from_mesh;
  mat4 normal_from_mesh;
  mat4 from_ground;  // from the positions of the view's buffers
  vec4 light;        // towards a sun with w = 0, or a lamp's place with w = 1
  vec4 centre;       // of a round ground, with w = 1
  vec4 coarser;      // the middle of the next coarser map, and its texel or 0
  vec2 size;         // in texels
  vec2 z_range;
  float texel;
  float rounding;    // of the mesh's heights
  float parallax;
};
layout(std140) uniform HeightMapBlock { HeightMapData height_map; };

// The height where there is no ground.
#define EMPTY -1e30

bool is_ground(float height)
{
  return height > 0.01 * EMPTY;
}

vec2 place_of(vec2 texel)
{
  return (texel - 0.5 * height_map.size) * height_map.texel;
}

vec4 clip_position(vec3 point)
{
  float depth = (height_map.z_range.y - point.z) / (height_map.z_range.y - height_map.z_range.x);
  return vec4(point.xy * 2.0 / (height_map.size * height_map.texel), 2.0 * depth - 1.0, 1.0);
}
