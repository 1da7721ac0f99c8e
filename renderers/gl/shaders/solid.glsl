// Rows: position and shape; half sizes; colour; three axes, with the flags lit, edges and shadow.
between vec4 color;
#ifdef EDGES
between vec2 face;  // -1..1 across a box's face.
#endif

#ifdef VERTEX
layout(location = 0) in vec4 vertex;  // w is the cap of a capsule.
layout(location = 1) in vec3 normal_local;

void main() {
    int first = gl_InstanceID * 6;
    vec4 position = row(first), x = row(first + 3);
    vec3 half_sizes = max(row(first + 1).xyz, 1e-6);
    mat3 world_from_local = mat3(x.xyz, row(first + 4).xyz, row(first + 5).xyz);
    float cap = position.w == 3.0 ? half_sizes.z : 0.0;
    if (position.w == 3.0) half_sizes.z = half_sizes.x;
    vec3 point = position.xyz + world_from_local * (vertex.xyz * half_sizes + vec3(0.0, 0.0, vertex.w * cap));
    vec3 normal = normalize(world_from_local * (normal_local / half_sizes));

    // Sky light, the sun that casts the shadows, and a lamp over the viewer's left shoulder. A top shows its own colour.
    vec3 sun = normalize(vec3(-SHADOW_SLANT * 2.0, 1.0));
    vec3 lamp = normalize(0.35 * up_world.xyz - 0.55 * right_world.xyz - forward_world.xyz);
    vec3 side = normal * vec3(1.0, 1.0, 0.0);
    float light = 0.54 + 0.22 * normal.z + 0.277 * max(dot(normal, sun), 0.0) + 0.3 * max(dot(side, lamp), 0.0);
    float gloss = pow(max(dot(normal, normalize(sun + lamp + normalize(eye_world.xyz - point))), 0.0), 24.0);
    color = row(first + 2);
    light = mix(1.0, light, 0.4 + 0.6 * color.a);  // Light passes through glass, so its shaded side stays bright.
    if (x.w > 0.0) color.rgb = color.rgb * light + (position.w >= 2.0 ? 0.2 * gloss : 0.0);
#ifdef EDGES
    face = normal_local.x != 0.0 ? vertex.yz : normal_local.y != 0.0 ? vertex.xz : vertex.xy;
#endif
    gl_Position = clip_from_world * vec4(point, 1.0);
}
#else
void main() {
    result = color;
#ifdef EDGES
    vec2 inside_px = (1.0 - abs(face)) / fwidth(face);
    float edge = clamp(0.7 + px_scale - min(inside_px.x, inside_px.y), 0.0, 1.0);
    result = vec4(color.rgb * (1.0 - 0.32 * edge), color.a + edge * color.a * (1.0 - color.a));
#endif
}
#endif
