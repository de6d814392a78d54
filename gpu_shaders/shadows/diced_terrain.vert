#include "shadows/terrain_vertex.glsl"

in vec3 position;
in vec3 offset;
in vec3 bare_normal;

void main()
{
  write_terrain(position - offset, bare_normal, position);
}
