// Turns the sum of the craters into a texel of the NORMAL, the COLOUR or else the height map.
uniform sampler2D shares;
// With BASE_MAP: the ground's own tangent-space normals, or its linear colour.
uniform sampler2D base_map;
// With SOIL: the sums of the soil's colours and of its cover.
uniform sampler2D soil_colours;
uniform sampler2D soil_covers;
uniform mat4 to_world;
uniform float green_sign;

in vec3 v_ground_normal;
in vec4 v_tangent;
in vec3 v_colour;

out vec4 texel;

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  vec3 contribution = texelFetch(shares, pixel, 0).xyz;
#ifdef BASE_MAP
  vec3 own = texelFetch(base_map, pixel, 0).xyz;
#elif defined(NORMAL)
  vec3 own = vec3(0.5, 0.5, 1.0);
#else
  vec3 own = v_colour;
#endif
#ifdef SOIL
  float cover = texelFetch(soil_covers, pixel, 0).x;
#ifdef NORMAL
  own = mix(own, vec3(0.5, 0.5, 1.0), min(cover, 1.0));
#else
  own = own * max(1.0 - cover, 0.0) + texelFetch(soil_colours, pixel, 0).xyz / max(cover, 1.0);
#endif
#endif

#ifdef NORMAL
  // Blender builds the tangent frame in the object's space, so the normal goes there and back.
  vec3 n = normalize(v_ground_normal);
  mat3 frame = mat3(v_tangent.xyz, sign(v_tangent.w) * cross(n, v_tangent.xyz), n);
  mat3 matrix = mat3(to_world[0].xyz, to_world[1].xyz, to_world[2].xyz);
  mat3 normal_to_world = transpose(inverse(matrix));
  vec3 up = normalize(normal_to_world * n);
  vec3 bumped = normalize(normal_to_world * (frame * (own * 2.0 - 1.0)));
  vec3 cratered = bumped / max(dot(bumped, up), 0.05) - contribution;  // slopes add
  vec3 result = determinant(frame) == 0.0 ? vec3(0.0, 0.0, 1.0) :
                                            normalize(inverse(frame) * (cratered * matrix));
  texel = vec4(0.5 + 0.5 * result * vec3(1.0, green_sign, 1.0), 1.0);
#elif defined(COLOUR)
  vec3 light = clamp(own * exp(min(contribution.y, 2.0)), 1e-9, 1.0);
  vec3 curved = 1.055 * pow(light, vec3(1.0 / 2.4)) - 0.055;
  texel = vec4(mix(light * 12.92, curved, step(0.0031308, light)), 1.0);
#else
  texel = vec4(contribution.xxx, 1.0);
#endif
}
