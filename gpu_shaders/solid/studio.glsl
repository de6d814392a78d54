// Solid shading's studio lights, from common/solid/studio.py. Each of the four lights is
// one component of a vec4 or one column of a mat4. Directions are in world axes.
struct StudioData {
  mat4 directions;
  mat4 diffuse;
  mat4 specular;
  vec3 ambient;
  vec4 wrap;
  float has_highlights;
};
layout(std140) uniform StudioBlock { StudioData studio; };

// Light that reaches round a surface by `wrap`. Blender divides by a bit trick that is off by up
// to a twentieth, which would show beside its own shading, so the same estimate is made here.
vec4 studio_wrapped(vec4 cosines, vec4 wrap)
{
  vec4 square = (wrap + 1.0) * (wrap + 1.0);
  return clamp((cosines + wrap) * intBitsToFloat(0x7eef370b - floatBitsToInt(square)), 0.0, 1.0);
}

// The colour that Solid shading gives a surface. `normal` and `to_eye` are unit vectors.
vec3 studio_light(vec3 base, float roughness, float metallic, vec3 normal, vec3 to_eye)
{
  vec4 facing = vec4(normal, 0.0) * studio.directions;
  vec3 diffuse = studio.ambient + (studio.diffuse * studio_wrapped(facing, studio.wrap)).rgb;
  if (studio.has_highlights == 0.0) {
    return base * diffuse;
  }
  float eye_facing = dot(normal, to_eye);
  vec4 along_eye = vec4(to_eye, 0.0) * studio.directions;
  vec4 half_cosines = (facing + eye_facing) * inversesqrt(max(2.0 + 2.0 * along_eye, 1e-8));
  vec4 exponents = exp2(10.0 * (1.0 - roughness) * (1.0 - studio.wrap) + 1.0);
  vec4 sharp = pow(clamp(half_cosines, 1e-8, 1.0), exponents) * max(facing, 0.0) *
               (exponents / 8.0 + 1.0);
  vec4 broad = studio_wrapped(2.0 * eye_facing * facing - along_eye,
                              mix(studio.wrap, vec4(1.0), roughness));
  vec4 highlights = mix(sharp, broad, studio.wrap * studio.wrap);
  float rim = exp2(-8.35 * max(eye_facing, 0.0)) * (1.0 - roughness);
  vec3 reflectance = mix(mix(vec3(0.05), base, metallic), vec3(1.0), rim);
  float absorbed = (1.0 - metallic) * (1.0 - dot(reflectance, vec3(1.0 / 3.0)));
  return base * diffuse * absorbed +
         reflectance * (studio.ambient + (studio.specular * highlights).rgb);
}
