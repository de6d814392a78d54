// Puts a quad over a crater's footprint in the height map of shadows.
#include "craters/crater.glsl"
#include "shadows/height_map.glsl"

// 1 if the crater is shading alone, so that billboard.frag gives it parallax.
flat out float v_has_parallax;

void main()
{
  gl_Position = CULLED;
  Crater crater;
  if (!read_crater(instance_entry(), crater) || crater.frame[2].z < -0.3) {
    return;
  }
  float texels = crater.diameter / height_map.texel;
  float opacity = smoothstep(crater_set.least_pixels, crater_set.full_pixels, texels);
  if (opacity > 0.0) {
    write_varyings(crater, opacity);
    v_has_parallax = crater.diameter < crater_set.raised_above ? 1.0 : 0.0;
    vec2 place = crater.centre.xy + corner.xy * bounding_radius(crater);
    gl_Position = vec4(clamp(clip_position(vec3(place, 0.0)).xy, -1.0, 1.0), 0.0, 1.0);
  }
}
