layout(std140) uniform Frame {
    mat4 clip_from_world;
    vec2 size_px;
    float px_scale;  // The picture's height over 720.
    float world_per_px;
    vec4 eye_world;  // w is 1 in 3D and 0 in 2D.
    vec4 right_world, up_world, forward_world;
    // The rest is for the studio and paper looks. See studio.py.
    mat4 sun_from_world;
    vec4 sun_world;  // w is the shadow map's texel, in metres.
    vec4 volume_low_world;  // w is the reach of contact shading.
    vec3 volume_size_m;
    float floor_z_m;
};

// How far a shadow moves along the floor for each metre of height.
const vec2 SHADOW_SLANT = vec2(0.16, 0.24);

// How much light the debug look's shadow takes. It pales as its solid rises.
float shadow_strength(float height_m, float girth_m) { return 0.42 / (1.0 + 0.06 * height_m / max(girth_m, 1e-6)); }

// At height 0 the product has a term less, and rounds otherwise. Image observations show that, and must not change.
vec4 clip_from_floor_point(vec2 point_world, float height_m) {
    if (height_m == 0.0) return clip_from_world * vec4(point_world, 0.0, 1.0);
    return clip_from_world * vec4(point_world, height_m, 1.0);
}

#ifdef VERTEX
#define between out
uniform samplerBuffer rows;

vec4 row(int index) { return texelFetch(rows, index); }

// The corners of two triangles that cover -1..1.
vec2 quad_corner(int vertex) { return vec2((0x16 >> vertex) & 1, (0x34 >> vertex) & 1) * 2.0 - 1.0; }

vec4 clip_from_px(vec2 px, float depth) { return vec4(px / size_px * 2.0 - 1.0, depth, 1.0); }
#else
#define between in
out vec4 result;
#endif

