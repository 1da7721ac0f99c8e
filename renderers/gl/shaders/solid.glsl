// Solids in the debug look. It comes after place.glsl.
between vec4 color;
#ifdef EDGES
between vec2 face;  // -1..1 across a box's face.
#endif

#ifdef VERTEX
void main() {
    Placed placed = place_vertex();
    vec3 point = placed.point, normal = placed.normal;

    // Sky light, the sun that casts the shadows, and a lamp over the viewer's left shoulder. A top shows its own colour.
    vec3 sun = normalize(vec3(-SHADOW_SLANT * 2.0, 1.0));
    vec3 lamp = normalize(0.35 * up_world.xyz - 0.55 * right_world.xyz - forward_world.xyz);
    vec3 side = normal * vec3(1.0, 1.0, 0.0);
    float light = 0.54 + 0.22 * normal.z + 0.277 * max(dot(normal, sun), 0.0) + 0.3 * max(dot(side, lamp), 0.0);
    float gloss = pow(max(dot(normal, normalize(sun + lamp + normalize(eye_world.xyz - point))), 0.0), 24.0);
    color = placed.color;
    light = mix(1.0, light, 0.4 + 0.6 * color.a);  // Light passes through glass, so its shaded side stays bright.
    if (placed.is_lit > 0.0) color.rgb = color.rgb * light + (placed.shape >= 2.0 ? 0.2 * gloss : 0.0);
#ifdef EDGES
    face = normal_local.x != 0.0 ? vertex.yz : normal_local.y != 0.0 ? vertex.xz : vertex.xy;
#endif
    gl_Position = clip_from_world * vec4(point, 1.0);
}
#else
void main() {
    result = color;
#ifdef TEXTURED
    result.rgb *= texture_color();
#endif
#ifdef EDGES
    vec2 inside_px = (1.0 - abs(face)) / fwidth(face);
    float edge = clamp(0.7 + px_scale - min(inside_px.x, inside_px.y), 0.0, 1.0);
    result = vec4(result.rgb * (1.0 - 0.32 * edge), color.a + edge * color.a * (1.0 - color.a));
#endif
}
#endif
