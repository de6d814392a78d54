// A shadow map, from craters/viewport/shadow_maps.py.
struct ShadowMapData {
  mat4 from_ground;  // to texels times w, the distance along the light's axis, and w
  vec3 across;       // a texel's sides, for each unit of w
  vec3 up;
  vec2 bias;         // 1 if a ground is among the casters; and the rounding of a distance
};
layout(std140) uniform ShadowMapBlock { ShadowMapData shadow_map; };
