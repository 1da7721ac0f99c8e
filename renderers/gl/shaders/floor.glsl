// Rows: centre, half size and the side of a square; two colours; the background.
between vec2 pairs;  // The place on the floor, in pairs of squares.
flat between vec3 mean, contrast, background;
flat between vec2 middle;  // Of the floor, and how far it reaches from there.

#ifdef VERTEX
void main() {
    vec4 square = row(0);
    vec2 offset = quad_corner(gl_VertexID) * square.z;
    pairs = (offset + square.z) / (2.0 * square.w) + 0.25;
    middle = vec2(0.25, 0.0) + square.z / (2.0 * square.w);
    background = row(3).rgb;
    mean = (row(1).rgb + row(2).rgb) * 0.5;
    contrast = row(1).rgb - mean;
    gl_Position = clip_from_world * vec4(square.xy + offset, 0.0, 1.0);
}
#else
void main() {
    // Edges are a pixel wide, and the pattern fades to its mean before squares get as small as a pixel.
    vec2 pixel = fwidth(pairs) + 1e-9;
    vec2 wave = clamp((abs(fract(pairs) - 0.5) * 2.0 - 0.5) / pixel, -1.0, 1.0);
    float detail = clamp(1.25 - 3.5 * max(pixel.x, pixel.y), 0.0, 1.0);
    vec2 inside_px = (middle.y - abs(pairs - middle.x)) / pixel;
    float coverage = clamp(min(inside_px.x, inside_px.y), 0.0, 1.0);
    result = vec4(mix(background, mean + contrast * (wave.x * wave.y * detail), coverage), 1.0);
}
#endif
