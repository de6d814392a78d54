// A crater set, from set_fields in craters/viewport/packing.py.
// Positions in these shaders have the world's axes, and their origin at the ground's.
struct SetData {
  mat4 to_world;
  mat4 normal_to_world;
  vec3 soil_colour;
  vec4 wear_steps;  // the wear at which a simple crater takes the next row of the atlas
  vec4 reaches[2];
  vec2 tiles;       // columns, rows
  vec2 extent;      // of the custom textures, in rim radii; 0 without them
  vec2 small_sizes;
  float texels;     // across a tile
  float last_level;
  float scale;
  float frame;
  float complex_above;
  float raised_above;
  float colour_only_above;
  float parallax;
  float depth;
  float small_depth;
  float rays;
  float soil;
  float stain;
  float shadows;
  float wear_loss;
  float complex_row;
  float complex_wear_step;
  float complex_exponent;
  float least_relief;
  float basin_size;
  float basin_row;
  float wipe_full;
  float wipe_end;
  float least_pixels;
  float full_pixels;
};
layout(std140) uniform SetBlock { SetData crater_set; };

bool has_custom_textures()
{
#ifdef BUILT_IN_ATLAS
  return false;  // so that the compiler drops their code, which slows every pixel
#else
  return crater_set.extent.x > 0.0;
#endif
}
