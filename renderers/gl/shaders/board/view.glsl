// What the shaders of a flat scene's board share. See relief.py for how it is seen. Depth counts from the fronts.
// Rows: the point opposite the eye, its distance and the wall's depth; the shadows' slant, the wall's scale, the floor.
// Then come BALLS balls, the largest first, each with its radius and its opacity.
flat between vec4 eye, set;
#define distance_world eye.z
#define depth_world eye.w
#define slant set.xy
#define wall_scale set.z
#define floor_y set.w
const int FIRST_ROW = 2 + BALLS;

// Where a point of the wall shows, in the plane of the fronts.
vec2 seen_on_wall(vec2 point) { return eye.xy + (point - eye.xy) * wall_scale; }

vec2 clip_from_front(vec2 point) { return (clip_from_world * vec4(point, 0.0, 1.0)).xy; }

#ifdef VERTEX
void read_view() { eye = row(0), set = row(1); }
#else
uniform samplerBuffer rows;

// How much the balls shade a point, which is x, y and depth, on a level or sloping face.
float under_balls(vec3 point) {
    vec3 to_sun = normalize(vec3(-slant, -1.0));
    float shade = 0.0;
    for (int index = 0; index < BALLS; index++) {
        vec4 ball = texelFetch(rows, 2 + index);
        if (ball.z == 0.0) break;
        vec3 to_ball = vec3(ball.xy, 0.0) - point;
        float ahead = max(dot(to_ball, to_sun), 0.0), miss = length(to_ball - ahead * to_sun) / ball.z;
        float near = clamp(1.0 - (length(to_ball) / ball.z - 1.0) / 0.7, 0.0, 1.0);
        shade = max(shade, ball.w * (0.6 * (1.0 - smoothstep(0.8, 1.2, miss)) + 0.6 * near * near));
    }
    return shade;
}
#endif

