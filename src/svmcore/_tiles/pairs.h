/* The two passes over the working set that each SMO step makes.
 *
 * Both look for a largest value. Writing each position into its value's lowest bits turns that
 * search into a plain maximum, at the price of ignoring differences under 1 part in 2,048. */

INLINE bits first_positions(void) {
    bits positions = {0};
    UNROLLED for (int lane = 0; lane < LANES; lane++) positions[lane] = (word)lane;
    return positions;
}

INLINE vec tagged(vec value, bits positions) {
    return (vec)(((bits)value & ~(word)(MAX_WORKING_SET - 1)) | positions);
}

INLINE int best_position(vec best) {
    real value = largest_lane(best);
    word tag;
    memcpy(&tag, &value, sizeof tag);
    return (int)(tag & (MAX_WORKING_SET - 1));
}

static int step_and_select(void *residuals, const void *up_offsets, const void *rising_row,
                           const void *falling_row, double step, int count) {
    real *residual = residuals;
    const real *up_offset = up_offsets, *rising = rising_row, *falling = falling_row;
    const vec steps = splat((real)step);
    bits positions = first_positions();
    vec best[2] = {splat(-INFINITY), splat(-INFINITY)};
    for (int p = 0; p < count;) {
        UNROLLED for (int half = 0; half < 2; half++, p += LANES, positions += LANES) {
            vec r = multiply_add(steps, load(falling + p) - load(rising + p), load(residual + p));
            store(residual + p, r);
            best[half] = larger(tagged(r + load(up_offset + p), positions), best[half]);
        }
    }
    return best_position(larger(best[0], best[1]));
}

static int select_partner(const void *residuals, const void *down_offsets, const void *diagonals,
                          const void *rising_row, double top, double own_diagonal, double floor,
                          int count, double *bottom) {
    const real *residual = residuals, *down_offset = down_offsets;
    const real *diagonal = diagonals, *rising = rising_row;
    const vec zero = {0};
    bits positions = first_positions();
    vec best[2] = {zero, zero}, widest[2] = {zero, zero};
    for (int p = 0; p < count;) {
        UNROLLED for (int half = 0; half < 2; half++, p += LANES, positions += LANES) {
            vec gap = larger((real)top - load(residual + p) - load(down_offset + p), zero);
            vec curvature =
                multiply_add(splat(-2), load(rising + p), load(diagonal + p) + (real)own_diagonal);
            vec gain = rough_quotient(gap * gap, larger(curvature, splat((real)floor)));
            widest[half] = larger(gap, widest[half]);
            best[half] = larger(tagged(gain, positions), best[half]);
        }
    }
    *bottom = top - largest_lane(larger(widest[0], widest[1]));
    return best_position(larger(best[0], best[1]));
}
