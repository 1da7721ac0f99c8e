// Rows: centre, half size and the side of a square; two colours.
between vec2 pairs;  // The place on the floor, in pairs of squares.
flat between vec3 mean, contrast;

#ifdef VERTEX
void main() {
    vec4 square = row(0);
    vec2 offset = quad_corner(gl_VertexID) * square.z;
    pairs = (offset + square.z) / (2.0 * square.w) + 0.25;
    mean = (row(1).rgb + row(2).rgb) * 0.5;
    contrast = row(1).rgb - mean;
    gl_Position = clip_from_world * vec4(square.xy + offset, 0.0, 1.0);
}
#else
void main() {
    // Edges are a pixel wide, and the pattern fades to its mean before squares get as small as a pixel.
    vec2 pixel = fwidth(pairs);
    vec2 wave = clamp((abs(fract(pairs) - 0.5) * 2.0 - 0.5) / pixel, -1.0, 1.0);
    float detail = clamp(1.25 - 3.5 * max(pixel.x, pixel.y), 0.0, 1.0);
    result = vec4(mean + contrast * (wave.x * wave.y * detail), 1.0);
}
#endif
