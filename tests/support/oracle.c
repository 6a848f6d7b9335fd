#include "oracle.h"

#include <inttypes.h>
#include <mpfr.h>

/* ---- Sums ---- */

static mpfr_t sum, term;

static void clear(void) {
    enum { EVERY_BIT = 2098 + 64 }; /* of any double, and carries */
    static bool ready;
    if (!ready) {
        mpfr_init2(sum, EVERY_BIT);
        mpfr_init2(term, DBL_MANT_DIG);
    }
    ready = true;
    mpfr_set_zero(sum, 1);
}

static void add(double x) {
    mpfr_set_d(term, x, MPFR_RNDN);
    EXPECT(mpfr_add(sum, sum, term, MPFR_RNDN) == 0);
}

void repeat_sum(int64_t times) {
    EXPECT(mpfr_mul_si(sum, sum, times, MPFR_RNDN) == 0);
}

static double rounded(int type) {
    if (mpfr_nan_p(sum))
        return NAN;
    return type == CUATOM_F32 ? mpfr_get_flt(sum, MPFR_RNDN) : mpfr_get_d(sum, MPFR_RNDN);
}

/* ---- Terms ---- */

/* Magnitudes are below 2^top, by up to `span` doublings. */
typedef struct scale {
    int digits, lowest, highest; /* the type's: finite values are below 2^highest */
    int top, span;
} scale;

static scale random_scale(int type) {
    scale s = type == CUATOM_F32 ? (scale){24, -149, 128, 0, 0} : (scale){53, -1074, 1024, 0, 0};
    const int range = s.highest - s.lowest;
    const int spans[] = {1, 30, 30, 1 + (int)random_below(110), (int)random_size(range), range};
    s.span = PICK(spans);
    const int tops[] = {s.highest, s.lowest + s.span + (int)random_below(s.digits),
                        s.lowest + s.span + (int)random_below(range - s.span + 1), s.span / 2,
                        s.span / 2};
    s.top = PICK(tops);
    s.top = s.top > s.highest || s.span == range ? s.highest : s.top;
    return s;
}

static double with_random_sign(double x) {
    return one_in(2) ? x : -x;
}

static double random_term(const scale *s) {
    const uint64_t bits = one_in(8) ? UINT64_MAX : random_bits() | UINT64_C(1) << 63;
    const int exponent = s->top - (int)random_below(s->span);
    return ldexp((double)(bits >> (64 - s->digits)), exponent - s->digits);
}

/* Anywhere in the type's range. */
static double outlier(scale s) {
    s.top = s.highest;
    s.span = s.highest - s.lowest;
    return with_random_sign(random_term(&s));
}

/* Most terms are taken back later, so what is left is tiny beside the partial sums. */
static void fill_cancelling(number *x, int64_t n, int64_t step, const scale *s, double *owed) {
    const int64_t run = random_size(n), rarity = 1 + random_size(n + 1);
    const scale dust = {s->digits, s->lowest, s->highest, s->top - s->span, s->digits};
    const bool one_sign = one_in(2);
    int64_t debts = 0;
    bool borrowing = true;
    for (int64_t k = 0; k < n; k++) {
        borrowing ^= one_in(run);
        double *next = &x[k * step].real;
        if (debts > 0 && (!borrowing || debts >= n - k - 1)) {
            const int64_t paid = random_below(debts);
            *next = -owed[paid];
            owed[paid] = owed[--debts];
        } else if (k == n - 1 || one_in(rarity)) {
            *next = one_in(3) ? 0 : with_random_sign(random_term(&dust));
        } else {
            *next = owed[debts++] = one_sign ? random_term(s) : with_random_sign(random_term(s));
        }
    }
}

/* One large term and halves of its last place, with specks that tip a tie until taken back. */
static void fill_ties(number *x, int64_t n, int64_t step, const scale *s) {
    const double half = ldexp(1, s->top - s->digits - 1);
    const int64_t rarity = 1 + random_size(2 * n);
    const int depth = (int)random_size(one_in(2) ? 100 : s->highest - s->lowest);
    double speck = with_random_sign(ldexp(half, -depth));
    for (int64_t k = 0; k < n; k++) {
        const bool tipping = one_in(rarity);
        x[k * step].real = tipping ? speck : half * (double)(random_below(3) - 1);
        speck = tipping ? -speck : speck;
    }
    const scale large = {s->digits, s->lowest, s->highest, s->top, 1};
    x[step * (one_in(2) ? 0 : random_below(n))].real = with_random_sign(random_term(&large));
}

static void fill_hard(array *a) {
    enum { ONE_SIGN, BOTH_SIGNS, CANCELLING, TIED, KINDS };
    static const char *const kinds[] = {"of one sign", "of both signs", "cancelling", "tied"};
    static const double specials[] = {INFINITY, -INFINITY, NAN, -NAN, -0.0};
    const scale s = random_scale(a->view.type);
    const int kind = (int)random_below(KINDS);
    describe("%s: terms %s, below 2^%d over %d doublings", a->name, kinds[kind], s.top, s.span);

    shape all = {a->view.rank, {0}};
    for (int d = 0; d < all.rank; d++)
        all.extent[d] = a->view.extent[d];
    const lines l = lines_of(all, (int)random_below(all.rank + 1) - 1);
    double *owed = case_scratch(l.length, sizeof *owed);
    const double sign = with_random_sign(1);
    for (int64_t j = 0; j < l.count && l.length > 0; j++) {
        number *x = a->value + line_start(l, j);
        if (kind == CANCELLING)
            fill_cancelling(x, l.length, l.step, &s, owed);
        else if (kind == TIED)
            fill_ties(x, l.length, l.step, &s);
        else
            for (int64_t k = 0; k < l.length; k++)
                x[k * l.step].real =
                    (kind == ONE_SIGN || one_in(2) ? sign : -sign) * random_term(&s);
    }
    for (int odd = one_in(4) ? (int)random_size(3) : 0; odd > 0 && a->count > 0; odd--) {
        const int64_t i = one_in(4) ? a->count - 1 : random_below(a->count);
        a->value[i].real = one_in(2) ? outlier(s) : PICK(specials);
        describe("%s[%" PRId64 "] is %a", a->name, i, a->value[i].real);
    }
    store(a);
    recall(a); /* as rounded to the type */
}

const oracle mpfr_oracle = {fill_hard, clear, add, rounded};
