// Spreads each pixel over its circle of confusion, by gathering along a golden-angle spiral.
// What is nearer spreads over this pixel by its own circle. What is not shows only through this
// pixel's circle, so a sharp subject keeps its edge against a blurred background.
out vec4 result;

uniform sampler2D colour;
uniform sampler2D radii;  // in pixels, and rising with depth: negative in front of the focus
uniform float reach;
uniform float stretch;  // the width of a circle over its height
uniform float samples;

#define GOLDEN_ANGLE 2.39996323

// The share of a circle's light that falls on a unit of area at this distance, times pi.
float density(float radius, float away)
{
  return clamp(radius - away + 0.5, 0.0, 1.0) / max(radius * radius + 1.0 / 12.0, 0.25);
}

void main()
{
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  ivec2 last = textureSize(colour, 0) - 1;
  float own = texelFetch(radii, pixel, 0).r;
  vec4 behind = texelFetch(colour, pixel, 0) * 1e-3;
  float behind_weight = 1e-3;
  vec4 before = vec4(0.0);
  float before_weight = 0.0;
  for (float i = 0.5; i < samples; i += 1.0) {
    // Evenly spaced distances crowd the samples in the middle, where small circles need them.
    float away = reach * i / samples;
    float area = 2.0 * away * reach / samples;
    vec2 offset = vec2(cos(i * GOLDEN_ANGLE) * stretch, sin(i * GOLDEN_ANGLE)) * away;
    ivec2 other = clamp(ivec2(floor(gl_FragCoord.xy + offset)), ivec2(0), last);
    float radius = texelFetch(radii, other, 0).r;
    vec4 value = texelFetch(colour, other, 0);
    float nearness = smoothstep(0.1, 0.6, own - radius);
    float over = nearness * density(abs(radius), away) * area;
    float under = (1.0 - nearness) * density(abs(own), away) * area;
    before += value * over;
    before_weight += over;
    behind += value * under;
    behind_weight += under;
  }
  result = mix(behind / behind_weight, before / max(before_weight, 1e-6), min(before_weight, 1.0));
}
