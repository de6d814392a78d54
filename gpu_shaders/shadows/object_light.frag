// Lights the objects near a ground with its light.
#include "craters/ground_data.glsl"
#include "shadows/receiver.glsl"
#include "shadows/visibility.glsl"

uniform sampler2D ground_normals;
uniform sampler2D unlighting;
// From craters/light.frag.
uniform sampler2D factors;
// The distances from the ground's bounds between which its light gives way to Solid shading's.
uniform vec2 reach;
// The normal of a level ground, or zeros.
uniform vec3 ground_up;

// The factor on what Blender drew, of an object or of the ground, and how bright that was.
out vec4 lighting;

// The share of its light that the ground throws back. It keeps an object's dark side readable.
#define BOUNCE min(10.0 * ground.ambient, 0.3)

float distance_to_ground(vec3 point)
{
  vec3 offset = point - (ground.to_world * vec4(ground.box_middle, 1.0)).xyz;
  vec3 outside = vec3(0.0);
  for (int i = 0; i < 3; i++) {
    float scale = length(ground.to_world[i].xyz);
    outside[i] = abs(dot(offset, ground.to_world[i].xyz)) / scale - ground.box_half[i] * scale;
  }
  return length(max(outside, 0.0));
}

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  vec4 position = receiver_at(pixel);
  if (position.w >= 0.0) {
    float brightness = ground.is_studio_lit > 0.5 ? dot(ground.base_colour, vec3(0.2)) : 0.5;
    lighting = vec4(abs(texelFetch(factors, pixel, 0).rgb), brightness);
    return;
  }
  vec3 normal = texelFetch(ground_normals, pixel, 0).xyz;
  vec3 light = normalize(ground.light.xyz - position.xyz * ground.light.w);
  vec3 middle = (ground.to_world * vec4(ground.box_middle, 1.0)).xyz;
  vec3 up = dot(ground_up, ground_up) > 0.5 ? ground_up : normalize(position.xyz - middle);
  float direct = max(dot(normal, light), 0.0) * visibility_at(pixel);
  float bounce = BOUNCE * max(dot(up, light), 0.0) * 0.5 * (1.0 - dot(normal, up));
  // The ambient light comes a little more from the light's side, so that shapes show in the shade.
  float ambient = ground.ambient * (1.0 + 0.4 * dot(normal, light));
  float fill = bounce + ambient;
  if (ground.is_lunar > 0.5) {
    // As dark as craters/light.frag makes the shade of such a ground, or rocks would glow in it.
    fill *= 0.3 + 0.3 * max(dot(light, towards_eye(position.xyz)), 0.0);
  }
  vec4 unlit = texelFetch(unlighting, pixel, 0);
  vec3 factor = (direct + fill) * ground.light_colour * unlit.rgb;
  factor = mix(factor, vec3(1.0), smoothstep(reach.x, reach.y, distance_to_ground(position.xyz)));
  lighting = vec4(factor, unlit.w);
}
