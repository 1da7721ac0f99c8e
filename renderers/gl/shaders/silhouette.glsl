// A mesh pressed flat on the floor, for the first pass of shadow.glsl, whose rows it takes.
between vec2 on_floor;  // -1..1 across the floor.
flat between float light;

#ifdef VERTEX
void main() {
    vec4 sizes = solid_row(1), rectangle = solid_row(2);
    vec3 point = place_vertex().point;
    vec2 shadow = point.xy + max(point.z - sizes.w, 0.0) * SHADOW_SLANT;
    on_floor = (shadow - rectangle.xy) / rectangle.zw;
    light = 1.0 - shadow_strength(max(solid_row(0).z - sizes.w, 0.0), sqrt(sizes.x * sizes.y));
    gl_Position = clip_from_world * vec4(shadow, sizes.w, 1.0);
}
#else
void main() { result = vec4(1.0, 1.0, 1.0, max(abs(on_floor.x), abs(on_floor.y)) < 1.0 ? light : 1.0); }
#endif
