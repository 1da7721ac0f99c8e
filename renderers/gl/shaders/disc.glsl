// Rows: centre and radius; colour.
flat between vec4 color;
flat between float radius_px;
noperspective between vec2 offset_px;

#ifdef VERTEX
void main() {
    int first = gl_VertexID / 6 * 2;
    vec4 disc = row(first);
    color = row(first + 1);
    radius_px = disc.z / world_per_px;
    color.a *= min(2.0 * radius_px, 1.0);
    offset_px = quad_corner(gl_VertexID % 6) * (radius_px + 1.0);
    gl_Position = clip_from_world * vec4(disc.xy + offset_px * world_per_px, 0.0, 1.0);
}
#else
void main() { result = vec4(color.rgb, color.a * clamp(radius_px + 0.5 - length(offset_px), 0.0, 1.0)); }
#endif
