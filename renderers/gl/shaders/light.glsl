// What the studio's solids and ground share: how much of the sun and of the sky reaches a point.
uniform sampler3D crowding;

// The share of the space around a point that solids fill.
float crowd_at(vec3 point_world) {
#ifdef UNCROWDED
    return 0.0;
#else
    return textureLod(crowding, (point_world - volume_low_world.xyz) / volume_size_m, 0.0).r;
#endif
}

#ifdef FRAGMENT
uniform sampler2DShadow sun_depths;

#ifdef FINE
const int TAPS = 32;
const float SPREAD = 4.0;  // In texels.
#else
const int TAPS = 4;
const float SPREAD = 1.4;
#endif

// `place` is in the shadow map. `slope` is how the surface's depth changes across the map.
float sunlight(vec3 place, vec2 slope) {
#if defined(SHARP) || (defined(DISTANT) && !defined(SHADE))
    return texture(sun_depths, vec3(place.xy, min(place.z, 1.0)));
#else
    float sum = 0.0;
    for (int tap = 0; tap < TAPS; tap++) {
        float angle = 2.39996 * float(tap), radius = SPREAD * sqrt((float(tap) + 0.5) / float(TAPS));  // A sunflower.
        vec2 offset = vec2(cos(angle), sin(angle)) * radius / SUN_MAP_PX;
        sum += texture(sun_depths, vec3(place.xy + offset, min(place.z + dot(offset, slope), 1.0)));
    }
    return sum / float(TAPS);
#endif
}
#else
vec2 slope_in_sun(vec3 normal_world) {
    vec3 normal = normalize(mat3(sun_from_world) * normal_world);
    return normal.xy / max(-normal.z, 0.2);
}
#endif

