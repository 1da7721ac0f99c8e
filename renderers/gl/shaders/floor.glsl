// The debug look's floor. It comes after material.glsl.
// Rows: centre and half sizes; height and the side of a square; two colours; the background.
// With BEFORE_SKY its edge does not fade to the background, which would outline it.
between vec2 pairs;  // The place on the floor, in pairs of squares.
flat between vec3 mean, contrast, background;
flat between vec2 reach;  // From the floor's middle to its edges, in pairs of squares.

#ifdef VERTEX
void main() {
    vec4 rectangle = row(FIRST_ROW);
    float height = row(FIRST_ROW + 1).x, pair_m = 2.0 * row(FIRST_ROW + 1).y;
    vec2 corner = quad_corner(gl_VertexID), offset = corner * rectangle.zw;
    pairs = (offset + rectangle.zw) / pair_m + 0.25;
    reach = rectangle.zw / pair_m;
    mean = (row(FIRST_ROW + 2).rgb + row(FIRST_ROW + 3).rgb) * 0.5;
    contrast = row(FIRST_ROW + 2).rgb - mean;
    background = row(FIRST_ROW + 4).rgb;
#ifdef TEXTURED
    lay_texture(vec3(corner, 1e-3), vec3(rectangle.zw, 1.0), corner * vec2(0.5, -0.5) + 0.5);
#endif
    gl_Position = clip_from_floor_point(rectangle.xy + offset, height);
}
#else
void main() {
    vec2 pixel = fwidth(pairs) + 1e-9;
#ifdef TEXTURED
    vec3 color = (mean + contrast) * texture_color();
#else
    // Edges are a pixel wide, and the pattern fades to its mean before squares get as small as a pixel.
    vec2 wave = clamp((abs(fract(pairs) - 0.5) * 2.0 - 0.5) / pixel, -1.0, 1.0);
    float detail = clamp(1.25 - 3.5 * max(pixel.x, pixel.y), 0.0, 1.0);
    vec3 color = mean + contrast * (wave.x * wave.y * detail);
#endif
    vec2 inside_px = (reach - abs(pairs - (0.25 + reach))) / pixel;
    float coverage = clamp(min(inside_px.x, inside_px.y), 0.0, 1.0);
#ifdef BEFORE_SKY
    coverage = 1.0;
#endif
    result = vec4(mix(background, color, coverage), 1.0);
}
#endif
