// Reads a crater from the set's textures and passes it to the fragment stage.
#include "craters/set_data.glsl"
#include "craters/decode.glsl"

uniform sampler2D crater_places;   // position, diameter
uniform sampler2D crater_colours;  // orientation, wear
uniform sampler2D crater_extras;   // column of the atlas, birth
uniform sampler2D crater_list;

// x and y are -1 or 1; z counts the quads of one instance.
in vec3 corner;

flat out vec4 v_centre;  // w: 1 / rim radius
flat out vec4 v_u;       // w: factor on the relief
flat out vec4 v_normal;  // w: opacity
flat out vec4 v_tile;    // column, row (-1 if it only wipes), reach, level for a footprint of 1
flat out float v_soil;

#define CULLED vec4(2.0, 2.0, 2.0, 1.0)

struct Crater {
  ivec2 texel;
  vec3 centre;
  float diameter;
  mat3 frame;
  float relief;
  float reach;
  float soil;
  vec2 tile;
};

// A list holds index + 1, negated for a crater that only wipes this layer, and 0 as padding.
float instance_entry()
{
  return texelFetch(crater_list, ivec2(int(corner.z), gl_InstanceID), 0).x;
}

// False for padding, and for a crater that is not yet born.
bool read_crater(float entry, out Crater crater)
{
  int index = max(int(abs(entry)) - 1, 0);
  int width = textureSize(crater_places, 0).x;
  ivec2 texel = ivec2(index % width, index / width);
  vec4 place = texelFetch(crater_places, texel, 0);
  vec4 colour = texelFetch(crater_colours, texel, 0);
  vec2 extras = texelFetch(crater_extras, texel, 0).xy;

  crater.texel = texel;
  crater.centre = (crater_set.to_world * vec4(place.xyz, 1.0)).xyz;
  crater.diameter = place.w * crater_set.scale;
  crater.frame = frame_to_world(
      decode_frame(colour.rgb), crater_set.to_world, crater_set.normal_to_world);

  // shape_of in craters/model/formulas.py.
  float wear = clamp(colour.a, 0.0, 1.0);
  float size = crater.diameter / crater_set.complex_above;
  bool is_basin = size >= crater_set.basin_size;
  float complex_row = crater_set.complex_row + step(crater_set.complex_wear_step, wear);
  float row = size >= 1.0 ? complex_row : dot(step(crater_set.wear_steps, vec4(wear)), vec4(1.0));
  row = is_basin ? crater_set.basin_row : row;
  float beyond = max(is_basin ? size / crater_set.basin_size : size, 1.0);
  vec2 small = crater_set.small_sizes;
  float grown = min(log(max(size, small.x) / small.x) / log(small.y / small.x), 1.0);
  float shallowing = max(pow(beyond, crater_set.complex_exponent), crater_set.least_relief) *
                     mix(crater_set.small_depth, 1.0, grown);
  crater.relief = has_custom_textures() ? 1.0 : (1.0 - crater_set.wear_loss * wear) * shallowing;
  crater.soil = crater_set.soil * (has_custom_textures() ? 1.0 : 1.0 - smoothstep(0.3, 0.8, wear));
  crater.relief *= crater.diameter >= crater_set.colour_only_above ? 0.0 : crater_set.depth;
  crater.tile = has_custom_textures() ? vec2(0.0) : vec2(extras.x, row);
  crater.reach = crater_set.reaches[int(crater.tile.y) / 4][int(crater.tile.y) % 4];
  if (entry < 0.0) {
    crater.tile.y = -1.0;
  }
  return entry != 0.0 && extras.y <= crater_set.frame && crater.diameter > 0.0;
}

// The radius of the bounding sphere in which a crater changes the ground.
float bounding_radius(Crater crater)
{
  float radii = crater.tile.y < 0.0 ? crater_set.wipe_end : crater.reach;
  return 0.5 * crater.diameter * (has_custom_textures() ? length(crater_set.extent) : radii);
}

void write_varyings(Crater crater, float opacity)
{
  v_centre = vec4(crater.centre, 2.0 / crater.diameter);
  v_u = vec4(crater.frame[0], crater.relief);
  v_normal = vec4(crater.frame[2], opacity);
  v_soil = crater.soil;
  v_tile = vec4(crater.tile, crater.reach, log2(crater_set.texels / (crater.reach * crater.diameter)));
}
