// Adds one layer of craters to the sum of the others.
uniform sampler2D layer;

out vec4 contribution;

void main()
{
  contribution = texelFetch(layer, ivec2(gl_FragCoord.xy), 0);
}
