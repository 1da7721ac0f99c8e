// Solids in grey by distance, from white to black. It comes after place.glsl.
#define range_m sun_world.xy  // There is no sun here, and its place in the block is free.
between float distance_m;

#ifdef VERTEX
void main() {
    vec3 point = place_vertex().point;
    distance_m = dot(point - eye_world.xyz, forward_world.xyz);
    gl_Position = clip_from_world * vec4(point, 1.0);
}
#else
void main() {
    float share = clamp((distance_m - range_m.x) / (range_m.y - range_m.x), 0.0, 1.0);
    result = vec4(vec3(1.0 - share), 1.0);
}
#endif
