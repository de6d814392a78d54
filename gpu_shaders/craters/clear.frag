// Clears no more than the rectangle that a ground covers.
out vec4 nothing;

void main()
{
  nothing = vec4(0.0);
}
