/* Compares every vector routine with plain scalar formulas. It needs no Python, so that it can be
 * cross-compiled and run under an emulator: see scripts/try-other-cpus. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tiles.h"

enum { FEATURES = 21, POINTS = 61, ROWS = 23, SET = 128 };
enum { STRIDE = 2 * (FEATURES + 1) + STAGED_MARGIN / sizeof(double) };

static int failures;

static double uniform(void) { return rand() / (double)RAND_MAX - 0.5; }

static double get(const Routines *r, const void *reals, int at) {
    return r->real_size == 4 ? ((const float *)reals)[at] : ((const double *)reals)[at];
}

static void put(const Routines *r, void *reals, int at, double value) {
    if (r->real_size == 4) ((float *)reals)[at] = (float)value;
    else ((double *)reals)[at] = value;
}

static void expect(const Routines *r, const char *what, double found, double wanted) {
    if (fabs(found - wanted) <= (r->real_size == 4 ? 3e-6 : 1e-14) * (1 + fabs(wanted))) return;
    if (failures++ < 10) printf("%s: found %.17g, wanted %.17g\n", what, found, wanted);
}

static double formula(const Form *form, const double *x, const double *z) {
    double dot = 2 * form->bias, distance = 2 * form->bias;
    for (int k = 0; k < FEATURES; k++) {
        double a = (x[k] - form->centre[k]) * form->scale;
        double b = (z[k] - form->centre[k]) * form->scale;
        dot += a * b;
        distance += (a - b) * (a - b);
    }
    switch (form->link) {
    case LINK_POWER: return pow(dot, form->degree);
    case LINK_TANH: return tanh(dot);
    case LINK_EXPONENTIAL: return exp2(-sqrt(distance));
    case LINK_INVERSE_ROOT: return 1 / sqrt(distance);
    default: return exp2(-distance / 2);
    }
}

static void check_kernel(const Routines *r, Link link, int sparse, int lanes) {
    static double points[POINTS][FEATURES], centre[FEATURES], staged[POINTS][STRIDE];
    static double panel[(FEATURES + 1) * PANEL], tile[ROWS][PANEL], coef[ROWS];
    const int has_bias = link == LINK_POWER || link == LINK_TANH || link == LINK_INVERSE_ROOT;
    const Form form = {link, 3, sparse, FEATURES, centre, 0.9, has_bias ? 0.25 : 0};
    const void *pointers[POINTS];
    double sums[PANEL] = {0};
    void *out[ROWS];
    for (int k = 0; k < FEATURES; k++) centre[k] = uniform() / 4;
    for (int i = 0; i < POINTS; i++) {
        for (int k = 0; k < FEATURES; k++) points[i][k] = rand() % 2 ? centre[k] : uniform();
        r->stage(&form, points[i], staged[i]);
        pointers[i] = staged[i];
    }
    for (int i = 0; i < ROWS; i++) {
        out[i] = tile[i];
        coef[i] = uniform();
    }
    r->pack(&form, pointers, lanes, panel);
    r->evaluate(&form, pointers, ROWS, panel, lanes, out, 0);
    r->combine((const void *const *)out, coef, ROWS, 0, lanes, sums);
    for (int lane = 0; lane < lanes; lane++) {
        double sum = 0;
        for (int i = 0; i < ROWS; i++) {
            expect(r, "evaluate", get(r, tile[i], lane), formula(&form, points[i], points[lane]));
            sum += coef[i] * get(r, tile[i], lane);
        }
        expect(r, "combine", sums[lane], sum);
    }
}

static void check_pairs(const Routines *r) {
    static double residual[SET], offset[SET], rising[SET], falling[SET], diagonal[SET], after[SET];
    double top = -INFINITY, least = INFINITY, best_gain = 0, gains[SET], bottom;
    for (int p = 0; p < SET; p++) {
        put(r, residual, p, uniform());
        put(r, offset, p, uniform());
        put(r, rising, p, uniform());
        put(r, falling, p, uniform());
        put(r, diagonal, p, 1);
        after[p] = get(r, residual, p) - 0.5 * (get(r, rising, p) - get(r, falling, p));
        top = fmax(top, after[p] + get(r, offset, p));
        least = fmin(least, after[p] + get(r, offset, p));
    }
    int i = r->step_and_select(residual, offset, rising, falling, 0.5, SET);
    int j = r->select_partner(residual, offset, diagonal, rising, top, 1, 1e-9, SET, &bottom);
    for (int p = 0; p < SET; p++) {
        expect(r, "step", get(r, residual, p), after[p]);
        gains[p] = pow(top - after[p] - get(r, offset, p), 2) / (2 - 2 * get(r, rising, p));
        best_gain = fmax(best_gain, gains[p]);
    }
    expect(r, "bottom", bottom, least);
    /* The searches may settle for a value within 1 part in 2,048 of the best. */
    expect(r, "select", after[i] + get(r, offset, i) > 0.999 * top, 1);
    expect(r, "partner", gains[j] > 0.999 * best_gain, 1);
}

static void check_violators(const Routines *r) {
    static double residual[SET], offset[SET];
    int32_t positions[SET];
    double top = -INFINITY, bottom = INFINITY;
    int count = 0;
    for (int p = 0; p < SET; p++) {
        put(r, residual, p, uniform());
        put(r, offset, p, p % 3 - 1);
    }
    const ptrdiff_t found = r->sift(residual, offset, 1, -2, 0.5, SET, positions);
    for (int p = 0; p < SET; p++) {
        const double value = get(r, residual, p) + get(r, offset, p);
        top = fmax(top, value);
        bottom = fmin(bottom, value);
        if (value > 0.75) expect(r, "sift", positions[count++], p);
    }
    expect(r, "sifted", found, count);
    expect(r, "top", r->survey(residual, offset, offset, SET).top, top);
    expect(r, "least", r->survey(residual, offset, offset, SET).bottom, bottom);
}

int main(void) {
    const InstructionSet *set;
    for (int rank = 0; (set = svmcore_instruction_set(rank)); rank++) {
        for (int precision = 0; precision < 2; precision++) {
            const Routines *r = precision ? set->float64 : set->float32;
            for (int link = LINK_POWER; link <= LINK_INVERSE_ROOT; link++)
                for (int sparse = 0; sparse <= (link < LINK_GAUSSIAN_DISTANCE); sparse++)
                    for (int lanes = 1; lanes <= POINTS; lanes += 10)
                        check_kernel(r, (Link)link, sparse, lanes);
            for (int repeat = 0; repeat < 50; repeat++) check_pairs(r);
            check_violators(r);
        }
        printf("%s: %d failures so far\n", set->name, failures);
    }
    return failures != 0;
}
