// Rows as in place.glsl, with the floor's height after the half sizes, and its centre and half sizes for the colour.
// A box's shadow is where three strips cross, and a round solid's is the surroundings of a segment. Both are worked out
// in units of the soft edge's width, on a quad around the shadow.
#if defined(VERTEX) || defined(MEASURE)
between vec3 place;
flat between vec3 extent;
flat between vec2 style;  // Whether it is round, and how dark.
#endif

#ifdef VERTEX
vec2 on_floor(vec3 point) { return point.xy + point.z * SHADOW_SLANT; }

vec2 normal_to(vec2 direction) { return normalize(vec2(-direction.y, direction.x) + 1e-9); }

void main() {
    int first = gl_VertexID / 6 * 6;
    vec4 position = row(first), rectangle = row(first + 2);
    float floor_height = row(first + 1).w;
    position.z -= floor_height;
    vec3 sizes = row(first + 1).xyz, z = row(first + 5).xyz;
    vec2 center = on_floor(position.xyz);
    vec2 a = on_floor(row(first + 3).xyz) * sizes.x, b = on_floor(row(first + 4).xyz) * sizes.y, c = on_floor(z) * sizes.z;
    bool is_round = position.w >= 2.0 || (position.w == 1.0 && abs(z.z) > 0.7);
    float radius = sizes.x;
    if (position.w == 2.0) {  // An ellipsoid: along its longest axis.
        radius = min(sizes.x, sizes.y);
        vec2 longest = length(a) > length(b) ? a : b;
        longest = length(longest) > length(c) ? longest : c;
        c = longest * max(1.0 - radius / max(length(longest), 1e-9), 0.0);
    }
    float height = max(position.z, 0.0), girth = is_round ? radius : sqrt(sizes.x * sizes.y);
    float soft = max(0.3 * min(girth, 2.0 * height) + 0.1 * height, 1e-4);
    vec2 reach = (is_round ? abs(c) + radius : abs(a) + abs(b) + abs(c)) + 1.3 * soft;
    vec2 point = clamp(center + quad_corner(gl_VertexID % 6) * reach, rectangle.xy - rectangle.zw, rectangle.xy + rectangle.zw);
    vec2 offset = point - center;
    if (is_round) {
        vec2 across = normal_to(c);
        place = vec3(dot(offset, vec2(across.y, -across.x)), dot(offset, across), 0.0) / soft;
        extent = vec3(length(c), radius, 0.0) / soft;
    } else {
        mat3x2 normals = mat3x2(normal_to(a), normal_to(b), normal_to(c));
        place = offset * normals / soft;
        extent = (abs(a * normals) + abs(b * normals) + abs(c * normals)) / soft;
    }
    style = vec2(is_round, shadow_strength(height, girth));
    gl_Position = clip_from_floor_point(point, floor_height);
}
#elif defined(MEASURE)
void main() {
    vec3 beyond = abs(place) - extent;
    float round_gap = length(vec2(max(beyond.x, 0.0), place.y)) - extent.y;
    vec3 shade = smoothstep(0.0, 1.0, 0.65 - 0.5 * (style.x > 0.0 ? vec3(round_gap, -1.0, -1.0) : beyond));
    result = vec4(1.0, 1.0, 1.0, 1.0 - style.y * shade.x * shade.y * shade.z);
}
#else
void main() { result = vec4(1.0); }
#endif
