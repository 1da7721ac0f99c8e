// Rows: a rectangle of pixels. COPY fills all samples from the plain picture; otherwise SAMPLES samples are averaged.
// With FAR, the copy lies behind everything, whatever the plain picture's depths are.
// With LAYER, the average keeps its alpha, and the depth says where it hides all that is behind it.
#ifdef VERTEX
void main() {
    vec4 rect = row(gl_VertexID / 6);
    gl_Position = clip_from_px(mix(rect.xy, rect.zw, quad_corner(gl_VertexID % 6) * 0.5 + 0.5), 1.0);
}
#elif defined(COPY)
uniform sampler2D colors, depths;

void main() {
    result = texelFetch(colors, ivec2(gl_FragCoord.xy), 0);
#ifndef FAR
    gl_FragDepth = texelFetch(depths, ivec2(gl_FragCoord.xy), 0).r;
#endif
}
#else
uniform sampler2DMS colors;

void main() {
    vec4 sum = vec4(0.0);
    for (int index = 0; index < SAMPLES; index++) sum += texelFetch(colors, ivec2(gl_FragCoord.xy), index);
    result = sum / float(SAMPLES);
#ifdef LAYER
    gl_FragDepth = result.a > 0.999 ? 0.0 : 1.0;
#else
    result.a = 1.0;
#endif
}
#endif
