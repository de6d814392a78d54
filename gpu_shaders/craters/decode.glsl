// A billboard's orientation from its colour. craters/model/billboard.py does the same in NumPy.

// The columns are U, V and the normal. Red is the spin / 2 pi, green the normal's azimuth / 2 pi,
// and blue its tilt / pi.
mat3 decode_frame(vec3 colour)
{
  vec3 angles = vec3(colour.r - colour.g, colour.g, 0.5 * colour.b) * 6.28318530718;
  vec3 c = cos(angles);
  vec3 s = sin(angles);
  vec3 downhill = vec3(c.z * c.y, c.z * s.y, -s.z);
  vec3 level = vec3(-s.y, c.y, 0.0);
  return mat3(c.x * downhill + s.x * level,
              c.x * level - s.x * downhill,
              vec3(s.z * c.y, s.z * s.y, c.z));
}

// A frame through an object's matrix. It stays orthonormal and right-handed.
mat3 frame_to_world(mat3 local_frame, mat4 matrix, mat4 inverse_transpose)
{
  vec3 normal = normalize((inverse_transpose * vec4(local_frame[2], 0.0)).xyz);
  vec3 u = (matrix * vec4(local_frame[0], 0.0)).xyz;
  u = normalize(u - normal * dot(u, normal));
  return mat3(u, cross(normal, u), normal);
}
