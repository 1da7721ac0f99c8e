// Rows: left, bottom, right and top; opacity.
noperspective between vec2 place;
flat between float opacity;

#ifdef VERTEX
void main() {
    vec4 rect = row(0);
    opacity = row(1).x;
    place = quad_corner(gl_VertexID) * 0.5 + 0.5;
    gl_Position = clip_from_world * vec4(mix(rect.xy, rect.zw, place), 0.0, 1.0);
}
#else
uniform sampler2D image;

void main() { result = texture(image, place) * vec4(1.0, 1.0, 1.0, opacity); }
#endif
