#include "shadows/terrain_vertex.glsl"

in vec3 position;
in vec3 normal;

void main()
{
  write_terrain(position, normal, position);
}
