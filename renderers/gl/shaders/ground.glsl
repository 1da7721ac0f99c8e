// With FLOOR, the endless floor and the sky. With SHADE, the shadows on the floor. Their product is the result, and
// the first colour stands for FLOOR if that is not defined.
// Rows: the lit part's centre, its radius and the grid's pitch; four colours; two of shade; then rectangles of pixels.
flat between mat3 floor_from_px;  // To the floor's x, y and 1 over their depth, which is below 0 in the sky.
flat between vec4 pool;  // The centre, then 0.45 over the square of the radius, and 1 over the pitch.
flat between vec3 near, far, haze, zenith, in_shadow, in_crowd;

#ifdef VERTEX
void main() {
    pool = vec4(row(0).xy, 0.45 / (row(0).z * row(0).z), 1.0 / row(0).w);
    near = row(1).rgb, far = row(2).rgb, haze = row(3).rgb, zenith = row(4).rgb;
    in_shadow = row(5).rgb, in_crowd = row(6).rgb;
    vec4 rect = row(7 + gl_VertexID / 6);
    gl_Position = clip_from_px(mix(rect.xy, rect.zw, quad_corner(gl_VertexID % 6) * 0.5 + 0.5), 1.0);
    vec4 origin = clip_from_world[3] + floor_z_m * clip_from_world[2];
    mat3 clip_from_floor = mat3(clip_from_world[0].xyw, clip_from_world[1].xyw, origin.xyw);
    floor_from_px = inverse(clip_from_floor) * mat3(2.0 / size_px.x, 0.0, 0.0, 0.0, 2.0 / size_px.y, 0.0, -1.0, -1.0, 1.0);
}
#else
vec3 shade(vec3 on_floor) {
    vec3 point = vec3(on_floor.xy / max(on_floor.z, 1e-6), floor_z_m);
    float sun = sunlight((sun_from_world * vec4(point, 1.0)).xyz, vec2(0.0));
    float crowd = min(1.5 * crowd_at(point + vec3(0.0, 0.0, 0.7 * volume_low_world.w)), 1.0);
    return mix(in_shadow, vec3(1.0), sun) * mix(vec3(1.0), in_crowd, crowd);
}

vec3 floor_and_sky(vec3 on_floor) {
    vec2 point = on_floor.xy * (1.0 / max(on_floor.z, 1e-6)), offset = point - pool.xy;
    float glow = 1.0 / (1.0 + pool.z * dot(offset, offset));
    vec2 cells = point * pool.w, pixel = fwidth(cells) + 1e-9;  // The light may follow a robot. The grid stays.
    vec2 line = clamp(0.5 + 0.45 * px_scale - abs(fract(cells + 0.5) - 0.5) / pixel, 0.0, 1.0);
    line *= clamp(1.0 - 7.0 * pixel, 0.0, 1.0);  // Lines fade before they crowd together.
    float dip = on_floor.z * (eye_world.z - floor_z_m);  // About the angle below the horizon.
    float fog = 1.0 - clamp(1.4 * dip, 0.0, 1.0);
    vec3 ground = mix(mix(far, haze, fog * fog), near, glow) + (0.66 - near) * (0.24 * glow * glow * max(line.x, line.y));
    vec3 color = mix(ground, zenith, smoothstep(0.0, 0.35, -dip));
#ifdef FINE  // Grain of one level hides the bands in the gradients.
    color += (fract(52.98292 * fract(dot(gl_FragCoord.xy, vec2(0.067111, 0.005837)))) - 0.5) / 255.0;
#endif
    return color;
}

void main() {
    vec3 on_floor = floor_from_px * vec3(gl_FragCoord.xy, 1.0);  // The same in whatever rectangle the pixel lies.
    result = vec4(near, 1.0);
#ifdef FLOOR
    result.rgb = floor_and_sky(on_floor);
#endif
#ifdef SHADE
    result.rgb *= shade(on_floor);
#endif
}
#endif
