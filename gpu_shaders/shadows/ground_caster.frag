// A cratered ground in a shadow map, as solid/caster.frag draws an object.
in float v_distance;

out vec4 distance_from_light;

void main()
{
  distance_from_light = vec4(v_distance);
}
