// Where on a mirror a pixel lies.
#include "mirror/finish.glsl"

// The place, and in z the clip w.
vec3 place_at(vec2 uv)
{
  vec3 place = (finish.to_plane * vec4(uv * 2.0 - 1.0, 0.0, 1.0)).xyz;
  return vec3(place.xy, 1.0) / max(place.z, 1e-20);
}

bool is_cut_away(vec2 place)
{
  float least = 0.0;
  for (int index = 0; index < int(finish.cut_count); index++) {
    least = min(least, dot(finish.cuts[index].xyz, vec3(place, 1.0)));
  }
  return least < 0.0;
}

// What is left of the reflection near the edges at which a sweep curves away.
float within_borders(vec2 place)
{
  float left = 1.0;
  for (int index = 0; index < int(finish.border_count); index++) {
    left *= smoothstep(0.0, 1.0, dot(finish.borders[index].xyz, vec3(place, 1.0)));
  }
  return left;
}
