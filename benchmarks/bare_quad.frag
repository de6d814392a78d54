uniform sampler2D atlas;

in vec2 uv;
flat in vec3 light;

out vec4 result;

void main()
{
  result = vec4(dot(normalize(vec3(-texture(atlas, uv).xy, 1)), light));
}
