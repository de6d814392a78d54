// A crater set, as set_block in core/crater_packing.py lays it out.
// Positions in these shaders have the world's axes, and their origin at the ground's.
struct SetData {
  mat4 to_world;
  mat4 normal_to_world;
  vec4 wear_steps;  // w: the step between the two complex rows
  vec4 reaches[2];
  vec2 tiles;       // columns, rows
  vec2 extent;      // of the user's own images, in rim radii; 0 without them
  float texels;     // across a tile
  float last_level;
  float scale;
  float frame;
  float complex_above;
  float carve_above;
  float depth;
  float rays;
  float stain;
  float shadows;
  float wear_loss;
  float complex_row;
  float complex_exponent;
  float least_relief;
  float wipe_full;
  float wipe_end;
  float least_pixels;
  float full_pixels;
  float unused_0;
  float unused_1;
};
layout(std140) uniform SetBlock { SetData crater_set; };

bool has_own_images()
{
  return crater_set.extent.x > 0.0;
}
