/* The passes over all active rows that each round makes. */

static Extremes survey(const void *residuals, const void *up_offsets, const void *down_offsets,
                       ptrdiff_t count) {
    const real *residual = residuals, *up_offset = up_offsets, *down_offset = down_offsets;
    vec top = splat(-INFINITY), bottom = splat(INFINITY), size = {0};
    for (ptrdiff_t p = 0; p < count; p += LANES) {
        const vec r = load(residual + p);
        top = larger(r + load(up_offset + p), top);
        bottom = smaller(r + load(down_offset + p), bottom);
        size += (vec)((bits)r << 1 >> 1);
    }
    return (Extremes){largest_lane(top), -largest_lane(-bottom), lane_sum(size)};
}

static ptrdiff_t sift(const void *residuals, const void *offsets, double origin, double scale,
                      double limit, ptrdiff_t count, int32_t *positions) {
    const real *residual = residuals, *offset = offsets;
    ptrdiff_t found = 0;
    for (ptrdiff_t first = 0; first < count; first += PANEL) {
        uint64_t mask = 0;
        UNROLLED for (int p = 0; p < PANEL; p += LANES) {
            const vec value = load(residual + first + p) + load(offset + first + p);
            const vec place = (value - (real)origin) * (real)scale;
            mask |= (uint64_t)lanes_below(place, splat((real)limit)) << p;
        }
        for (; mask; mask &= mask - 1) positions[found++] = (int32_t)first + __builtin_ctzll(mask);
    }
    return found;
}
