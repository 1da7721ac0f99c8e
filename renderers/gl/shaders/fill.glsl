flat between vec4 color;

#ifdef VERTEX
void main() {
    color = row(0);
    gl_Position = vec4(quad_corner(gl_VertexID), 0.0, 1.0);
}
#else
void main() { result = color; }
#endif
