// Rows: centre and radius; colour. With BALL it is lit as studio.glsl lights a sphere, in a view along -z.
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
#elif defined(BALL)
const vec3 SKY = vec3(0.50, 0.54, 0.62), BOUNCE = vec3(0.16, 0.17, 0.22), SUN = vec3(0.80, 0.74, 0.64);
const vec3 TO_SUN = normalize(vec3(-0.45, 0.62, 0.7)), HALFWAY = normalize(TO_SUN + vec3(0.0, 0.0, 1.0));

void main() {
    vec2 across = offset_px / max(radius_px, length(offset_px));
    vec3 normal = vec3(across, sqrt(max(1.0 - dot(across, across), 0.0))), albedo = color.rgb * color.rgb;
    float sun = max(dot(normal, TO_SUN), 0.0), mirrored = max(dot(normal, HALFWAY), 1e-3);
    float gloss = 0.1 * pow(mirrored, 14.0) + 0.4 * pow(mirrored, 110.0), rim = pow(1.0001 - normal.z, 3.0);
    vec3 light = albedo * (mix(BOUNCE, SKY, 0.5 + 0.5 * normal.y) + SUN * sun) + gloss * SUN;
    light += vec3(0.55, 0.70, 1.0) * rim * (0.05 + 0.25 * albedo);
    result = vec4(sqrt(min(light, 1.0)), color.a * clamp(radius_px + 0.5 - length(offset_px), 0.0, 1.0));
}
#else
void main() { result = vec4(color.rgb, color.a * clamp(radius_px + 0.5 - length(offset_px), 0.0, 1.0)); }
#endif
