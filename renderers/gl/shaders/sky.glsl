// The sky, behind everything else. Its cube has +y at the zenith.
between vec3 in_cube;

#ifdef VERTEX
void main() {
    vec2 corner = quad_corner(gl_VertexID);
    mat3 clip_from_direction = mat3(clip_from_world);
    vec2 slopes = corner / vec2((clip_from_direction * right_world.xyz).x, (clip_from_direction * up_world.xyz).y);
    vec3 direction = forward_world.xyz + slopes.x * right_world.xyz + slopes.y * up_world.xyz;
    in_cube = vec3(direction.x, direction.z, -direction.y);
    gl_Position = vec4(corner, 1.0, 1.0);
}
#else
uniform samplerCube skin;

void main() { result = vec4(textureLod(skin, in_cube, 0.0).rgb, 1.0); }
#endif
