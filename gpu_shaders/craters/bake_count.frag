// Added up, this counts the faces on each texel.
out vec4 count;

void main()
{
  count = vec4(1.0);
}
