// Solids in grey by distance, from white to black. Rows are as in solid.glsl.
#define range_m sun_world.xy  // There is no sun here, and its place in the block is free.
between float distance_m;

#ifdef VERTEX
layout(location = 0) in vec4 vertex;

void main() {
    int first = gl_InstanceID * 6;
    vec4 position = row(first);
    vec3 half_sizes = row(first + 1).xyz;
    mat3 world_from_local = mat3(row(first + 3).xyz, row(first + 4).xyz, row(first + 5).xyz);
    float cap = position.w == 3.0 ? half_sizes.z : 0.0;
    if (position.w == 3.0) half_sizes.z = half_sizes.x;
    vec3 point = position.xyz + world_from_local * (vertex.xyz * half_sizes + vec3(0.0, 0.0, vertex.w * cap));
    distance_m = dot(point - eye_world.xyz, forward_world.xyz);
    gl_Position = clip_from_world * vec4(point, 1.0);
}
#else
void main() {
    float share = clamp((distance_m - range_m.x) / (range_m.y - range_m.x), 0.0, 1.0);
    result = vec4(vec3(1.0 - share), 1.0);
}
#endif
