// A ground and its light, as ground_block in core/crater_packing.py lays them out.
struct GroundData {
  mat4 to_world;
  mat4 normal_to_world;
  vec4 box_middle;  // of its bounds, in its own space
  vec4 box_half;
  vec4 clip_plane;
  vec4 light;       // towards a sun with w = 0, or a lamp's place with w = 1
  vec4 light_colour;  // w: 1 where Blender has drawn the ground under studio lights
  vec4 paint;
  vec4 finish;        // roughness, metallic
  float ambient;
  float specular;
  float display;
  float depth_slack;  // in pixels
};
layout(std140) uniform GroundBlock { GroundData ground; };
