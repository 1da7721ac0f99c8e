// A texture on a solid or on the floor, with FLAT_TEXTURE or CUBE_TEXTURE. See `Material` for how it lies.
// One row then comes before all others: the repeats; whether it is uniform; whether the vertices have their own uv.
// FACES_TEXTURE is a cube as six layers, for a box that shows one on each face. That is quicker to look up.
#if defined(FLAT_TEXTURE) || defined(CUBE_TEXTURE) || defined(FACES_TEXTURE)
#define TEXTURED
const int FIRST_ROW = 1;
between vec3 in_texture;
#else
const int FIRST_ROW = 0;
#endif

#if defined(VERTEX) && defined(TEXTURED)
// `unit` goes from -1 to 1 across the solid.
void lay_texture(vec3 unit, vec3 half_sizes, vec2 own_uv) {
    vec4 material = row(0);
    in_texture = material.z > 0.0 ? unit * half_sizes : unit;
#ifdef FLAT_TEXTURE
    vec2 repeats = material.z > 0.0 ? material.xy * half_sizes.xy : material.xy;
    in_texture.xy = material.w > 0.0 ? own_uv * repeats : unit.xy * repeats * vec2(0.5, -0.5) - 0.5;
#endif
}
#elif defined(FLAT_TEXTURE)
uniform sampler2D skin;

vec3 texture_color() { return texture(skin, in_texture.xy).rgb; }
#elif defined(CUBE_TEXTURE)
uniform samplerCube skin;

vec3 texture_color() { return texture(skin, in_texture).rgb; }
#elif defined(FACES_TEXTURE)
uniform sampler2DArray skin;

vec3 texture_color() { return texture(skin, in_texture).rgb; }
#endif

