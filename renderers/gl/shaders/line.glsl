// Rows, per point: position and the width of the segment that starts there; colour.
noperspective between vec4 color;
noperspective between vec2 local_px;  // Along and across the segment, from its start.
flat between vec2 extent_px;  // Length and half width.

#ifdef VERTEX
// Pulled a little towards the eye, so that a line wins against the face that it lies on.
vec4 project(vec3 point) { return clip_from_world * vec4(mix(point, eye_world.xyz, 0.004 * eye_world.w), 1.0); }

vec2 to_px(vec4 clip) { return (clip.xy / clip.w * 0.5 + 0.5) * size_px; }

void main() {
    int first = (gl_VertexID / 6 + 1) * 2;
    vec2 corner = quad_corner(gl_VertexID % 6);
    bool is_end = corner.x > 0.0;
    vec4 start = row(first), end = row(first + 2), before = row(first - 2);
    vec4 a = project(start.xyz), b = project(end.xyz);
    float a_depth = a.z + a.w, b_depth = b.z + b.w;  // Negative on the eye's side of the near plane.
    vec4 cut = mix(a, b, (a_depth - 1e-4) / (a_depth - b_depth));
    if (a_depth < 0.0) a = cut;
    if (b_depth < 0.0) b = cut;
    vec2 a_px = to_px(a), b_px = to_px(b);
    float length_px = distance(a_px, b_px), width_px = start.w * px_scale;
    vec2 along = length_px > 1e-3 ? (b_px - a_px) / length_px : vec2(1.0, 0.0), across = vec2(-along.y, along.x);
    extent_px = vec2(length_px, max(width_px, 1.0) * 0.5);
    color = row(first + (is_end ? 3 : 1));
    color.a *= clamp(width_px, 0.5, 1.0);

    // A gentle bend is mitred, so that translucent segments do not overlap. Anything else gets a round cap.
    vec2 here_px = is_end ? b_px : a_px, offset = corner.x * along + corner.y * across;
    vec4 other = project(is_end ? row(first + 4).xyz : before.xyz);
    vec2 onward = (to_px(other) - here_px) * corner.x;
    if ((is_end ? end.w : before.w) > 0.0 && other.z + other.w > 0.0 && length(onward) > 1e-3) {
        onward = normalize(onward);
        float bend = dot(onward, along);
        if (bend > 0.3) offset = corner.y * (across + vec2(-onward.y, onward.x)) / (1.0 + bend);
    }
    vec2 px = here_px + offset * (extent_px.y + 0.75);
    local_px = vec2(dot(px - a_px, along), dot(px - a_px, across));
    bool is_shown = start.w > 0.0 && max(a_depth, b_depth) > 0.0 && (length_px > 1e-3 || before.w == 0.0);
    gl_Position = is_shown ? clip_from_px(px, is_end ? b.z / b.w : a.z / a.w) : vec4(2.0, 2.0, 0.0, 1.0);
}
#else
void main() {
    float gap_px = length(vec2(local_px.x - clamp(local_px.x, 0.0, extent_px.x), local_px.y));
    result = vec4(color.rgb, color.a * clamp(extent_px.y + 0.5 - gap_px, 0.0, 1.0));
}
#endif
