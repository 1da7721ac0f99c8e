// The endless wall, or with FLOOR the floor that comes forward from it, in a pool of light. After view.glsl.
// Rows: the rectangle that is lit; its colour, and the grid's strength; the colour far off, and the grid's pitch; shadow.
noperspective between vec2 front;  // The pixel's place in the plane of the fronts.
flat between vec4 lit, near, far;
flat between vec3 in_shadow;

#ifdef VERTEX
void main() {
    read_view();
    lit = row(FIRST_ROW), near = row(FIRST_ROW + 1), far = row(FIRST_ROW + 2), in_shadow = row(FIRST_ROW + 3).rgb;
    // The floor is seen only from above. Clip y points down.
    float seam = eye.y > floor_y ? clamp(clip_from_front(seen_on_wall(vec2(0.0, floor_y))).y, -1.0, 1.0) : 1.0;
    vec2 corner = quad_corner(gl_VertexID);
#ifdef FLOOR
    corner.y = max(corner.y, seam);
#else
    corner.y = min(corner.y, seam);
#endif
    front = eye_world.xy + corner * vec2(0.5, -0.5) * size_px * world_per_px;
    gl_Position = vec4(corner, 1.0, 1.0);
}
#else
uniform sampler2D mask;

// 1 on a line of the grid. Lines fade before they crowd together.
float grid(vec2 cells, vec2 pixel) {
    vec2 line = clamp(0.5 + 0.45 * px_scale - abs(fract(cells + 0.5) - 0.5) / pixel, 0.0, 1.0);
    line *= clamp(1.0 - 5.0 * pixel, 0.0, 1.0);
    return max(line.x, line.y);
}

void main() {
    vec2 size = lit.zw - lit.xy, middle = lit.xy + size * vec2(0.47, 0.45);
#ifdef FLOOR
    float scale = (eye.y - front.y) / (eye.y - floor_y), x = eye.x + (front.x - eye.x) / scale;
    float from_wall = max(depth_world + distance_world - distance_world / scale, 0.0);
    vec2 cells = vec2(x - lit.x, from_wall) / far.w, offset = vec2(x - middle.x, from_wall + 0.12 * size.y) / size;
    float line = grid(cells, fwidth(cells) + 1e-9), tone = 1.13;
    // A ray of light that went on through the floor would meet the wall here.
    vec2 sunk = vec2(x, floor_y) + slant * min(from_wall, depth_world);
    float shadow = texture(mask, clip_from_front(seen_on_wall(sunk)) * 0.5 + 0.5).r;
    float contact = texture(mask, clip_from_front(seen_on_wall(vec2(x, floor_y))) * 0.5 + 0.5).g;
    vec2 shade = vec2(shadow, contact) * (1.0 - smoothstep(0.9, 1.5, from_wall / depth_world));
    shade.y = max(shade.y, 0.5 * near.a * (1.0 - smoothstep(0.0, 0.7, from_wall / depth_world)));
    shade.x = max(shade.x, 1.45 * under_balls(vec3(x, floor_y, depth_world - from_wall)));
#else
    vec2 point = eye.xy + (front - eye.xy) / wall_scale, offset = (point - middle) / size;
    float line = grid((point - lit.xy) / far.w, vec2(world_per_px / (wall_scale * far.w))), tone = 1.0;
    vec2 shade = textureLod(mask, gl_FragCoord.xy / size_px, 0.0).rg;
    float by_floor = max(1.0 - abs(point.y - floor_y) / depth_world, 0.0);
    shade.y = max(shade.y, 0.9 * near.a * by_floor * by_floor);
#endif
    float glow = 1.0 / (1.0 + 1.25 * dot(offset, offset));
    vec3 color = mix(far.rgb, near.rgb * mix(1.0, tone, near.a * (1.0 - near.g * near.g)), glow);
    color += (0.66 - near.rgb) * (0.24 * glow * glow * line * near.a);
    result = vec4(color * mix(vec3(1.0), in_shadow, 0.72 * shade.x) * mix(vec3(1.0), in_shadow, 0.55 * shade.y), 1.0);
}
#endif
