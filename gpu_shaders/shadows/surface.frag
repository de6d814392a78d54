// Adds the craters to the bare ground.
#include "shadows/height_map.glsl"

uniform sampler2D ground_positions;
uniform sampler2D ground_heights;
uniform sampler2D crater_heights;

// The height, that of the mesh that is drawn, the height that has parallax, and the error.
out vec4 surface;

// Craters on a round ground stand along its radius. This is the rise along z that hides as much
// of the light as a unit of that does.
float rise_of(vec3 point)
{
  if (height_map.centre.w < 0.5) {
    return 1.0;
  }
  vec3 radial = normalize(point - height_map.centre.xyz);
  vec3 light = normalize(height_map.light.xyz - point * height_map.light.w);
  float cosine = dot(radial, light);
  return min((1.0 - cosine * cosine) / max(radial.z - cosine * light.z, 1e-4), 4.0);
}

void main()
{
  ivec2 texel = ivec2(gl_FragCoord.xy);
  vec4 point = texelFetch(ground_positions, texel, 0);
  surface = vec4(EMPTY, 0.0, 0.0, 0.0);
  if (point.w > 0.0) {
    vec2 bare = texelFetch(ground_heights, texel, 0).xy;
    vec3 craters = texelFetch(crater_heights, texel, 0).xyz;
    surface = vec4(bare.x + craters.x * rise_of(point.xyz), bare.y, craters.y,
                   craters.z + height_map.rounding);
  }
}
