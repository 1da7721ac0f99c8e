// The shade that a solid leaves on the wall: its shadow in red, and its contact shading in green. After view.glsl.
// Rows, per solid: four corners; a radius and an opacity. A ball's corners are all its centre.
noperspective between vec2 on_wall;
flat between vec4 first_corners, last_corners;
flat between vec2 style;
const float CONTACT_REACH = 0.8, SOFTEST = 0.22;  // In depths.

#ifdef VERTEX
void main() {
    read_view();
    int first = FIRST_ROW + gl_VertexID / 6 * 3;
    first_corners = row(first), last_corners = row(first + 1), style = row(first + 2).xy;
    vec4 lows = min(first_corners, last_corners), highs = max(first_corners, last_corners);
    vec2 offset = slant * depth_world;
    vec2 low = min(lows.xy, lows.zw) + 0.4 * min(offset, 0.0) - CONTACT_REACH * depth_world - style.x;
    vec2 high = max(highs.xy, highs.zw) + CONTACT_REACH * depth_world + 0.4 * max(offset, 0.0) + style.x;
    on_wall = mix(low, high, quad_corner(gl_VertexID % 6) * 0.5 + 0.5);
    gl_Position = vec4(clip_from_front(seen_on_wall(on_wall)), 0.0, 1.0);
}
#else
// The distance from the solid's outline, or 0 inside it. Each vec4 holds one number for each edge.
float gap(vec2 point) {
    vec4 x = vec4(first_corners.xz, last_corners.xz), y = vec4(first_corners.yw, last_corners.yw);
    vec4 along_x = x.yzwx - x, along_y = y.yzwx - y, to_x = point.x - x, to_y = point.y - y;
    vec4 share = clamp((to_x * along_x + to_y * along_y) / (along_x * along_x + along_y * along_y + 1e-9), 0.0, 1.0);
    vec4 sides = along_x * to_y - along_y * to_x;
    to_x -= share * along_x, to_y -= share * along_y;
    vec4 squares = to_x * to_x + to_y * to_y;
    bool is_inside = any(greaterThan(sides, vec4(0.0))) != any(lessThan(sides, vec4(0.0)));
    return is_inside ? 0.0 : sqrt(min(min(squares.x, squares.y), min(squares.z, squares.w)));
}

void main() {
    vec2 offset = slant * depth_world;
    float shadow = 0.0, contact = 0.0;
    if (style.x > 0.0) {
        float soft = min(SOFTEST * depth_world, 0.9 * style.x);
        shadow = 1.0 - smoothstep(-soft, soft, distance(on_wall - offset, first_corners.xy) - style.x);
        float reach = min(CONTACT_REACH * depth_world, style.x);
        float beyond = distance(on_wall - 0.4 * offset, first_corners.xy) - style.x;
        contact = 0.8 * reach / depth_world * clamp(1.0 - beyond / reach, 0.0, 1.0);
    } else {
        // A prism reaches from the wall to the front. Each slice of it casts a shadow, softer the further it is.
        contact = max(1.0 - gap(on_wall) / (CONTACT_REACH * depth_world), 0.0);
        for (int slice = 1; slice <= 6; slice++) {
            float share = float(slice) / 6.0;
            float soft = (0.4 + 0.6 * share) * SOFTEST * depth_world;
            shadow = max(shadow, 1.0 - smoothstep(0.0, soft, gap(on_wall - 0.9 * share * offset)));
        }
    }
    result = vec4(shadow, contact * contact, 0.0, 0.0) * style.y * style.y;
}
#endif
