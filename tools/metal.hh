// GLSL's types and built-in functions as Blender's Metal backend has them, for check_shaders.py.
// Metal's language is C++, and its vectors are clang's. Nothing here has a body: it is never run.
// Declare a built-in when a shader first needs it, with only the overloads that Metal has.

template<class T, int N> using Vector = T __attribute__((ext_vector_type(N)));
template<class T> using Same = T;
using uint = unsigned;
using vec2 = Vector<float, 2>;
using vec3 = Vector<float, 3>;
using vec4 = Vector<float, 4>;
using ivec2 = Vector<int, 2>;
using ivec3 = Vector<int, 3>;
using ivec4 = Vector<int, 4>;

// A vector is made from one scalar, from one vector of its own length, or from scalars and vectors
// of its own element type that fill it exactly. GLSL would also drop spare components.
template<class Element, class Part> constexpr int components = __is_arithmetic(Part) ? 1 : 99;
template<class Element, int N> constexpr int components<Element, Vector<Element, N>> = N;
template<bool> struct Require;
template<> struct Require<true> {
  using Met = int;
};
template<class T, int N, class... Parts,
         typename Require<(components<T, Parts> + ...) == N>::Met = 0>
Vector<T, N> construct_vector(Parts...);
template<class T, int N> Vector<T, N> construct_vector(T);
template<class T, int N, class From> Vector<T, N> construct_vector(Vector<From, N>);
#define vec2(...) construct_vector<float, 2>(__VA_ARGS__)
#define vec3(...) construct_vector<float, 3>(__VA_ARGS__)
#define vec4(...) construct_vector<float, 4>(__VA_ARGS__)
#define ivec2(...) construct_vector<int, 2>(__VA_ARGS__)
#define ivec3(...) construct_vector<int, 3>(__VA_ARGS__)
#define ivec4(...) construct_vector<int, 4>(__VA_ARGS__)

// On 4.5 a matrix cannot be made from one of another size.
#define MATRIX(Matrix, Column, ...) \
  struct Matrix { \
    Matrix(); \
    explicit Matrix(float diagonal); \
    Matrix(__VA_ARGS__); \
    Column &operator[](int); \
    const Column &operator[](int) const; \
  }; \
  Column operator*(Matrix, Column); \
  Column operator*(Column, Matrix); \
  Matrix operator*(Matrix, Matrix); \
  Matrix transpose(Matrix); \
  Matrix inverse(Matrix); \
  float determinant(Matrix);
MATRIX(mat3, vec3, vec3, vec3, vec3)
MATRIX(mat4, vec4, vec4, vec4, vec4, vec4)

#define ORDERED(T) T abs(T), min(T, T), max(T, T), clamp(T, T, T);
#define REAL(T, Bits) \
  ORDERED(T) ORDERED(Bits) \
  T floor(T), ceil(T), round(T), fract(T), sign(T), mod(T, T), sqrt(T), inversesqrt(T); \
  T exp(T), exp2(T), log(T), log2(T), pow(T, T); \
  T sin(T), cos(T), tan(T), asin(T), acos(T), atan(T), atan(T, T); \
  T mix(T, T, T), step(T, T), smoothstep(T, T, T), dFdx(T), dFdy(T), fwidth(T); \
  T intBitsToFloat(Bits); \
  Bits floatBitsToInt(T);
REAL(float, int)
REAL(vec2, ivec2)
REAL(vec3, ivec3)
REAL(vec4, ivec4)

struct Booleans {};
bool all(Booleans), any(Booleans);
#define GEOMETRIC(T) \
  float dot(T, T), length(T), distance(T, T); \
  T normalize(T), reflect(T, T); \
  Booleans equal(T, T), notEqual(T, T), lessThan(T, T), greaterThan(T, T);
GEOMETRIC(vec2)
GEOMETRIC(vec3)
GEOMETRIC(vec4)
vec3 cross(vec3, vec3);

struct sampler2D {};
ivec2 textureSize(sampler2D, int);
vec4 texelFetch(sampler2D, ivec2, int);
vec4 textureGather(sampler2D, vec2), textureGrad(sampler2D, vec2, vec2, vec2);
// On 4.5 this is a macro that names Metal's type `level`, so a variable of that name breaks it.
struct level {
  explicit level(float);
};
vec4 sample_at_level(sampler2D, vec2, level);
#define textureLod(image, uv, lod) sample_at_level(image, uv, level(float(lod)))

// Comparing vectors gives a vector, and clang would let `?:` choose by it for each component.
// Each condition is joined to this by `||`, which only a scalar can be.
struct ScalarCondition {
  explicit operator bool() const;
};

void discard_fragment();
#define discard discard_fragment()
#define in

#undef MATRIX
#undef ORDERED
#undef REAL
#undef GEOMETRIC
// Metal's keywords beyond those of C++, and short macros of Blender's.
#pragma GCC poison vertex fragment kernel device constant thread threadgroup shared
#pragma GCC poison select st TG THD OUT depth2D texture2 texture3
