// Samples a crater's relief at the ground point behind this pixel.
#include "craters/set_data.glsl"

uniform sampler2D ground_positions;
uniform sampler2D ground_normals;  // w: log2 of a pixel's footprint
uniform sampler2D atlas;           // slope along U and V, log albedo, height (or a custom mask)

flat in vec4 v_centre;
flat in vec4 v_u;
flat in vec4 v_normal;
flat in vec4 v_tile;

struct Relief {
  vec3 offset;         // from the centre, in tangent space and rim radii
  vec3 ground_normal;  // in tangent space
  vec2 at;             // in the tile, in rim radii
  float footprint;     // of the pixel, likewise
  float level;
  vec2 slope;
  float height;
  float albedo;
  float opacity;
  float wipe;
};

mat3 tangent_frame()
{
  return mat3(v_u.xyz, cross(v_normal.xyz, v_u.xyz), v_normal.xyz);
}

// Python's textures have no mipmaps, so the smaller levels stand in a column beside the first.
vec2 atlas_place(vec2 at, float lod)
{
  vec2 span = has_custom_textures() ? crater_set.extent : vec2(1.0);
  vec2 tile = max(v_tile.xy, 0.0);
  vec2 uv = (tile + 0.5 + 0.5 * clamp(at / (span * v_tile.z), -1.0, 1.0)) / crater_set.tiles;
  float size = exp2(-lod);
  uv = uv * size + (lod > 0.5 ? vec2(1.0, 1.0 - 2.0 * size) : vec2(0.0));
  return uv * vec2(2.0 / 3.0, 1.0);
}

vec4 atlas_level(vec2 at, float lod)
{
  return textureLod(atlas, atlas_place(at, lod), 0.0);
}

// False where the crater leaves the ground as it is. `slant` is how far, and which way, what is
// seen moves with its height.
bool read_relief(vec3 position, vec2 slant, out Relief relief)
{
  mat3 frame = tangent_frame();
  relief.offset = ((position - v_centre.xyz) * v_centre.w) * frame;
  // The true distance, so that a crater is not drawn out into streaks over a ridge.
  float radius = length(relief.offset);
  relief.at = relief.offset.xy * (radius / max(length(relief.offset.xy), 1e-12));
  bool only_erases = v_tile.y < 0.0;
  float reach = only_erases ? crater_set.wipe_end : v_tile.z;
  if (!(radius < (has_custom_textures() ? length(crater_set.extent) : reach))) {
    return false;
  }
  vec4 normal = texelFetch(ground_normals, ivec2(gl_FragCoord.xy), 0);
  relief.ground_normal = normalize(normal.xyz) * frame;
  // The far side of a thin wall is inside the bounding sphere too.
  relief.opacity = v_normal.w * smoothstep(-0.5, -0.1, relief.ground_normal.z);
  relief.wipe = relief.opacity * (1.0 - smoothstep(crater_set.wipe_full, crater_set.wipe_end, radius));
  relief.footprint = exp2(normal.w) * v_centre.w;
  relief.level = clamp(normal.w + v_tile.w, 0.0, crater_set.last_level);
  relief.slope = vec2(0.0);
  relief.height = 0.0;
  relief.albedo = 0.0;
  if (only_erases && !has_custom_textures()) {
    relief.opacity = 0.0;
    return true;
  }

  if (!has_custom_textures()) {
    float bowl = max(1.0 - radius * radius, 0.0) * (v_tile.y < crater_set.complex_row ? 0.32 : 0.15);
    relief.at -= slant * bowl * min(v_u.w, 1.5);
  }
#ifdef NEAREST_LEVEL
  vec4 texel = atlas_level(relief.at, floor(relief.level + 0.5));
#else
  float finer = floor(relief.level);
  vec4 texel = atlas_level(relief.at, finer);
  if (relief.level > finer) {
    texel = mix(texel, atlas_level(relief.at, finer + 1.0), relief.level - finer);
  }
#endif
  relief.slope = texel.xy * v_u.w;
  if (has_custom_textures()) {
    relief.wipe = relief.opacity * texel.w;
    relief.albedo = log(max(1.0 - crater_set.stain * texel.w, 0.004));
    relief.opacity *= only_erases ? 0.0 : 1.0;
  }
  else {
    relief.height = texel.w * v_u.w;
    relief.albedo = texel.z * crater_set.rays;
  }
  return true;
}

// Turns tangent space so that the ground under this pixel, rather than the billboard, is level.
vec3 levelled(vec3 direction, vec3 ground_normal)
{
  float rise = dot(direction, ground_normal);
  float turn = (direction.z + rise) / max(1.0 + ground_normal.z, 0.1);
  return vec3(direction.xy - ground_normal.xy * turn, rise);
}
