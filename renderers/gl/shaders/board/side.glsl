// A side of a prism, from its front edge back to the wall. After view.glsl.
// Rows, per side: the ends of its edge; its colour.
between vec3 point;  // x, y and depth.
flat between vec4 color;

#ifdef VERTEX
void main() {
    read_view();
    int first = FIRST_ROW + gl_VertexID / 6 * 2;
    vec2 corner = quad_corner(gl_VertexID % 6);
    bool is_back = corner.y > 0.0;
    point = vec3(corner.x < 0.0 ? row(first).xy : row(first).zw, is_back ? depth_world : 0.0);
    color = row(first + 1);
    vec2 clip = clip_from_front(is_back ? seen_on_wall(point.xy) : point.xy);
    gl_Position = vec4(clip, is_back ? 0.5 : -0.5, 1.0) / (is_back ? wall_scale : 1.0);
}
#else
void main() {
    float by_wall = point.z / depth_world;
    result = vec4(color.rgb * (1.0 - 0.45 * under_balls(point)) * (1.0 - 0.2 * by_wall * by_wall), color.a * color.a);
}
#endif
