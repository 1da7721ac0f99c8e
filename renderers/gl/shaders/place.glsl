// Puts a vertex of a unit mesh where its solid is. It comes after material.glsl.
// Rows: position and shape; half sizes; colour; three axes, with the flags lit, edges and shadow.
#ifdef VERTEX
layout(location = 0) in vec4 vertex;  // w is the cap of a capsule.
layout(location = 1) in vec3 normal_local;
layout(location = 2) in vec2 uv;

struct Placed {
    vec3 point, normal;  // In the world.
    vec4 color;
    float shape, is_lit;
};

vec4 solid_row(int index) { return row(FIRST_ROW + gl_InstanceID * 6 + index); }

Placed place_vertex() {
    vec4 position = solid_row(0), x = solid_row(3);
    vec3 half_sizes = max(solid_row(1).xyz, 1e-6);
    mat3 world_from_local = mat3(x.xyz, solid_row(4).xyz, solid_row(5).xyz);
    float cap = position.w == 3.0 ? half_sizes.z : 0.0;
    if (position.w == 3.0) half_sizes.z = half_sizes.x;
    vec3 local = vertex.xyz * half_sizes + vec3(0.0, 0.0, vertex.w * cap);
#ifdef TEXTURED
    vec3 reach = half_sizes + vec3(0.0, 0.0, cap);
    // A capsule has the whole texture on each cap, and once more on its side.
    float capsule_v = 2.0 * uv.y - (vertex.w > 0.0 ? 1.0 : 0.0);
    lay_texture(local / reach, reach, position.w == 3.0 ? vec2(uv.x, capsule_v) : uv);
#endif
    vec3 normal = normalize(world_from_local * (normal_local / half_sizes));
    return Placed(position.xyz + world_from_local * local, normal, solid_row(2), position.w, x.w);
}
#endif

