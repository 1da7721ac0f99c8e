// Rows: the text's box in the picture; its corner in the atlas, and its size; colour; the plate's colour.
noperspective between vec2 text_px;
flat between vec2 box_px, padding_px, atlas_px;
flat between vec4 color, plate;

#ifdef VERTEX
void main() {
    int first = gl_VertexID / 6 * 4;
    vec4 box = row(first), place = row(first + 1);
    color = row(first + 2);
    plate = row(first + 3);
    box_px = box.zw;
    atlas_px = place.xy;
    padding_px = round(place.z * vec2(0.4, 0.14));
    text_px = box_px * 0.5 + quad_corner(gl_VertexID % 6) * (box_px * 0.5 + padding_px);
    gl_Position = clip_from_px(box.xy + text_px, 0.0);
}
#else
uniform sampler2D atlas;

void main() {
    vec2 beyond = abs(text_px - box_px * 0.5) - box_px * 0.5;
    float ink = max(beyond.x, beyond.y) < 0.0 ? texelFetch(atlas, ivec2(atlas_px + text_px), 0).r * color.a : 0.0;
    float radius = padding_px.x;
    float behind = plate.a * clamp(radius + 0.5 - length(max(beyond - padding_px + radius, 0.0)), 0.0, 1.0);
    float alpha = ink + behind * (1.0 - ink);
    result = vec4(mix(plate.rgb, color.rgb, ink / max(alpha, 1e-4)), alpha);
}
#endif
