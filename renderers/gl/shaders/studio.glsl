// Rows as in solid.glsl. DEPTH draws the shadow map.
#ifndef DEPTH
between vec3 point, normal, in_sun;
flat between vec4 color;
flat between float is_lit;
#endif
#ifdef EDGES
between vec2 face;
#endif

#ifdef VERTEX
layout(location = 0) in vec4 vertex;
layout(location = 1) in vec3 normal_local;

void main() {
    int first = gl_InstanceID * 6;
    vec4 position = row(first), x = row(first + 3);
    vec3 half_sizes = max(row(first + 1).xyz, 1e-6);
    mat3 world_from_local = mat3(x.xyz, row(first + 4).xyz, row(first + 5).xyz);
    float cap = position.w == 3.0 ? half_sizes.z : 0.0;
    if (position.w == 3.0) half_sizes.z = half_sizes.x;
    vec4 here = vec4(position.xyz + world_from_local * (vertex.xyz * half_sizes + vec3(0.0, 0.0, vertex.w * cap)), 1.0);
#ifdef DEPTH
    gl_Position = vec4((sun_from_world * here).xyz * 2.0 - 1.0, 1.0);
#else
    point = here.xyz;
    normal = normalize(world_from_local * (normal_local / half_sizes));
    in_sun = (sun_from_world * vec4(point + normal * 1.6 * sun_world.w, 1.0)).xyz;  // Or a face would shade itself.
    color = row(first + 2);
    is_lit = x.w;
    gl_Position = clip_from_world * here;
#endif
#ifdef EDGES
    face = normal_local.x != 0.0 ? vertex.yz : normal_local.y != 0.0 ? vertex.xz : vertex.xy;
#endif
}
#elif defined(DEPTH)
void main() {}
#else
const vec3 SKY = vec3(0.50, 0.54, 0.62), BOUNCE = vec3(0.27, 0.27, 0.30), SUN = vec3(0.80, 0.74, 0.64);
const vec3 RIM = vec3(0.55, 0.70, 1.0);

// Leaves dark and middle tones as they are, and rolls bright ones off towards white.
vec3 tone_mapped(vec3 light) {
    float peak = max(max(light.r, light.g), max(light.b, 0.75)), shown = 1.0 - 0.0625 / (peak - 0.5);
    return mix(light * shown / peak, vec3(shown), 0.2 * (peak - shown) / peak);
}

void main() {
    vec3 n = normalize(normal), to_eye = normalize(eye_world.xyz - point), albedo = color.rgb * color.rgb;
    float reach = volume_low_world.w;
    vec3 outside = point + n * reach;
    float crowd = crowd_at(outside) + 0.5 - 0.5 * smoothstep(0.0, reach, outside.z);  // The floor crowds too.
    float open = 1.0 - 0.8 * min(1.25 * crowd, 1.0) * color.a;
    float sun = max(dot(n, sun_world.xyz), 0.0) * sunlight(in_sun, slope_in_sun(n));
    float facing = max(dot(n, to_eye), 0.0), rim = (1.0 - facing) * (1.0 - facing) * (1.0 - facing);
    float gloss = max(dot(n, normalize(sun_world.xyz + to_eye)), 0.0);
    for (int squaring = 0; squaring < 5; squaring++) gloss *= gloss;

    vec3 light = (mix(BOUNCE, SKY, 0.5 + 0.5 * n.z) + 0.13 * facing) * open + SUN * sun * (0.6 + 0.4 * open);
    light = mix(vec3(1.0), light, 0.3 + 0.7 * color.a);  // Light passes through glass.
    vec3 lit = albedo * light + RIM * rim * open * (0.05 + 0.25 * albedo) + SUN * (0.14 * gloss * sun);
    result = vec4(mix(color.rgb, sqrt(tone_mapped(lit)), is_lit), color.a);
    result.a += 1.6 * rim * color.a * (1.0 - color.a);  // Glass is denser at its outline.
#ifdef EDGES
    vec2 inside_px = (1.0 - abs(face)) / fwidth(face);
    float edge = clamp(0.45 + 0.8 * px_scale - min(inside_px.x, inside_px.y), 0.0, 1.0);
    result = vec4(result.rgb * (1.0 - 0.3 * edge), result.a + edge * color.a * (1.0 - color.a));
#endif
}
#endif
