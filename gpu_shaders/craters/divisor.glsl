vec3 divisor(vec3 n, vec3 e) { return vec3(0.6); }
