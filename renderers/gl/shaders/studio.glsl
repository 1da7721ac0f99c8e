// Solids in the studio and paper looks. It comes after place.glsl. DEPTH draws the shadow map. GLASS takes no shade.
// Light is worked out at the vertices, and only its shade at each pixel: a software renderer pays dearly for those.
#ifndef DEPTH
between vec3 skylit, sunlit, in_sun, outside_world;
between vec2 slope;
between float alpha;
#endif
// A mesh has vertices enough to carry its contact shading.
#if defined(SHARP) && defined(MESH) && !defined(DEPTH)
#define OPEN_AT_VERTICES
between float open;
#endif

// The share of the sky's light that reaches a point.
float openness(vec3 point_world) {
    float by_floor = 0.5 - 0.5 * smoothstep(0.0, volume_low_world.w, point_world.z - floor_z_m);
    return 1.0 - min(crowd_at(point_world) + 0.8 * by_floor, 0.8);
}

#ifdef EDGES
between vec2 face;
#endif

#ifdef VERTEX
const vec3 SKY = vec3(0.50, 0.54, 0.62), BOUNCE = vec3(0.27, 0.27, 0.30), SUN = vec3(0.80, 0.74, 0.64);
const vec3 RIM = vec3(0.55, 0.70, 1.0);

void main() {
    Placed placed = place_vertex();
    vec4 here = vec4(placed.point, 1.0);
#ifdef DEPTH
    gl_Position = vec4((sun_from_world * here).xyz * 2.0 - 1.0, 1.0);
#else
    vec4 color = placed.color;
    vec3 normal = placed.normal;
    vec3 to_eye = normalize(eye_world.xyz - here.xyz), albedo = color.rgb * color.rgb;
    float facing = max(dot(normal, to_eye), 0.0), rim = pow(1.0001 - facing, 3.0) * placed.is_lit;
    float sun = max(dot(normal, sun_world.xyz), 0.0);
    float gloss = pow(max(dot(normal, normalize(sun_world.xyz + to_eye)), 0.0), 32.0);
    float shaded = placed.is_lit * (0.3 + 0.7 * color.a);  // Light passes through glass, and an unlit solid keeps its colour.
    vec3 sky = mix(BOUNCE, SKY, 0.5 + 0.5 * normal.z) + 0.13 * facing;
    skylit = albedo * mix(vec3(1.0), sky, shaded) + RIM * rim * (0.05 + 0.25 * albedo);
    sunlit = (albedo + 0.14 * gloss) * SUN * sun * shaded;
    alpha = color.a + 1.6 * rim * color.a * (1.0 - color.a);  // Glass is denser at its outline.
    in_sun = (sun_from_world * vec4(here.xyz + normal * 1.6 * sun_world.w, 1.0)).xyz;  // Or a face would shade itself.
    slope = slope_in_sun(normal);
    outside_world = placed.is_lit > 0.0 ? here.xyz + normal * volume_low_world.w : vec3(0.0, 0.0, 1e4);
#ifdef OPEN_AT_VERTICES
    open = openness(outside_world);
#endif
    gl_Position = clip_from_world * here;
#endif
#ifdef FACES_TEXTURE  // As OpenGL lays out a cube's faces.
    float side = dot(normal_local, vec3(1.0));
    vec2 on_face = vec2(side * vertex.x, -vertex.y);
    if (normal_local.x != 0.0) on_face.x = -side * vertex.z;
    if (normal_local.y != 0.0) on_face = vec2(vertex.x, side * vertex.z);
    in_texture = vec3(0.5 + 0.5 * on_face, dot(abs(normal_local), vec3(0.0, 2.0, 4.0)) + step(side, 0.0));
#endif
#ifdef EDGES
    face = normal_local.x != 0.0 ? vertex.yz : normal_local.y != 0.0 ? vertex.xz : vertex.xy;
#endif
}
#elif defined(DEPTH)
void main() {}
#else
// Leaves dark and middle tones as they are, and rolls bright ones off towards white.
vec3 tone_mapped(vec3 light) {
    float peak = max(max(light.r, light.g), max(light.b, 0.75));
    float scale = (peak - 0.5625) / ((peak - 0.5) * peak), whiteness = 0.2 - 0.2 * scale;
    return light * (scale - scale * whiteness) + scale * peak * whiteness;
}

void main() {
    vec3 tint = vec3(1.0);
#ifdef TEXTURED
    tint = texture_color();
    tint *= tint;
#endif
#ifdef GLASS
    result = vec4(sqrt(tint * (skylit + sunlit)), alpha);
#else
#if defined(SHARP) && defined(TEXTURED) && !defined(MESH)
    float open = 1.0;  // A table or a wall fills the picture, and its texture would hide most of this shade anyway.
#elif !defined(OPEN_AT_VERTICES)
    float open = openness(outside_world);
#endif
    vec3 light = skylit * open + sunlit * (sunlight(in_sun, slope) * (0.6 + 0.4 * open));
    result = vec4(sqrt(tone_mapped(tint * light)), alpha);
#endif
#ifdef EDGES
    vec2 inside_px = (1.0 - abs(face)) / fwidth(face);
    float edge = clamp(0.45 + 0.8 * px_scale - min(inside_px.x, inside_px.y), 0.0, 1.0);
    result = vec4(result.rgb * (1.0 - 0.3 * edge), alpha + edge * alpha * (1.0 - alpha));
#endif
}
#endif
