// For each pixel just outside a mirror: that mirror's number, and how much of the pixel to give
// it. The steps of the mask's edge tell where the true edge runs, as in MLAA (Reshetov 2009).
in vec2 uv;

out vec4 result;

uniform sampler2D mask;

float mirror_at(ivec2 pixel)
{
  return texelFetch(mask, clamp(pixel, ivec2(0), textureSize(mask, 0) - 1), 0).r;
}

// How far the edge runs straight on, and how far it is from this row's centres where it steps.
vec2 step_of_edge(ivec2 pixel, ivec2 outwards, ivec2 along)
{
  for (int run = 1; run <= 16; run++) {
    if (mirror_at(pixel + along * run) > 0.0) {
      return vec2(float(run) - 0.5, 0.0);
    }
    if (mirror_at(pixel + along * run + outwards) == 0.0) {
      return vec2(float(run) - 0.5, 1.0);
    }
  }
  return vec2(16.0, 0.4);
}

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  result = vec4(0.0);
  if (mirror_at(pixel) == 0.0) {
    ivec2 outwards = ivec2(1, 0);
    for (int side = 0; side < 4; side++) {
      ivec2 along = ivec2(-outwards.y, outwards.x);
      float number = mirror_at(pixel + outwards);
      if (number > 0.0) {
        vec2 one = step_of_edge(pixel, outwards, along);
        vec2 other = step_of_edge(pixel, outwards, -along);
        float share = 1.0 - mix(one.y, other.y, one.x / (one.x + other.x));
        // What is one pixel thin must not be covered from both sides.
        share = mirror_at(pixel - outwards) > 0.0 ? min(share, 0.3) : share;
        result = share > result.y ? vec4(number, share, 0.0, 0.0) : result;
      }
      outwards = along;
    }
  }
}
