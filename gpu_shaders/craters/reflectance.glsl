// lunar_factor in craters/model/reflectance.py.
float lunar_factor(vec3 normal, vec3 sun, vec3 eye)
{
  float phase = 57.29578 * acos(clamp(dot(sun, eye), -1.0, 1.0));
  float lunar = max(1.0 + phase * (-0.019 + phase * (0.000242 - phase * 1.46e-6)), 0.0);
  float cosines = max(abs(dot(normal, sun)) + max(dot(normal, eye), 0.0), 0.12);
  return (0.3 + 0.7 * exp(phase / -42.0)) * (2.0 * lunar / cosines + 1.0 - lunar);
}
