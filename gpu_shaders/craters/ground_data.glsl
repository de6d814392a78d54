// A ground and its light, from ground_fields in craters/viewport/packing.py.
struct GroundData {
  mat4 to_world;
  mat4 normal_to_world;
  vec3 box_middle;  // of its bounds, in its own space
  vec3 box_half;
  vec3 light_colour;
  vec3 base_colour;
  vec4 light;  // towards a sun with w = 0, or a lamp's place with w = 1
  vec4 clip_plane;
  // 1 where Blender has drawn it under studio lights, with base_colour and these two.
  float is_studio_lit;
  float roughness;
  float metallic;
  float ambient;
  float specular;
  float display;
  float depth_slack;  // in pixels
  float origin_distance;  // from the world's
  float longest_edge;
  float is_diced;
  float widening;  // how much relief can stretch a distance along the ground
  float has_true_shadows;
  float is_lunar;
};
layout(std140) uniform GroundBlock { GroundData ground; };
