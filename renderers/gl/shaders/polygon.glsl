// Rows, per edge: its two ends; the polygon's centre; colour.
// An edge is a triangle to the centre and a fringe that fades outwards, so polygons that touch show no seam.
noperspective between vec4 color;

#ifdef VERTEX
const float FRINGE_PX = 0.9;

void main() {
    int first = gl_VertexID / 9 * 3, vertex = gl_VertexID % 9;
    vec4 ends = row(first);
    vec2 center = row(first + 1).xy, point;
    color = row(first + 2);
    if (vertex < 3) {
        point = vertex == 0 ? ends.xy : vertex == 1 ? ends.zw : center;
    } else {
        vec2 corner = quad_corner(vertex - 3), along = ends.zw - ends.xy;
        vec2 outward = vec2(along.y, -along.x) / max(length(along), 1e-12);
        outward *= sign(dot(outward, ends.xy - center));
        point = corner.x < 0.0 ? ends.xy : ends.zw;
        if (corner.y > 0.0) {
            point += outward * FRINGE_PX * world_per_px;
            color.a = 0.0;
        }
    }
    gl_Position = clip_from_world * vec4(point, 0.0, 1.0);
}
#else
void main() { result = color; }
#endif
