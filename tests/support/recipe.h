/* A recipe outlines a case, and a family's check chooses the rest at random.
 * Sweeps lead a check through the shapes and layouts that take different paths. */
#ifndef TESTS_RECIPE_H
#define TESTS_RECIPE_H

#include "call.h"
#include "keys.h"

typedef enum manner {
    TYPED,    /* through a typed call, on contiguous arrays */
    PLAIN,    /* nothing is left out, and every array is laid out like x */
    FILTERED, /* masks, bounds and layouts at random */
    CROSSED   /* plain or filtered, and the output has its dimensions in another order than x */
} manner;

enum { NO_DIM = -1 };

typedef struct recipe {
    cuatom_type type;
    cuatom_op op;
    shape shape;
    layout layout;
    manner manner;
    int dim;
    bool in_place; /* a scan always, and not just sometimes */
} recipe;

/* A test's variants run through the types, then through the operations. */
enum { REAL_TYPES = 2, TYPES = 4, TYPES_BY_EXTREMA = 2 * TYPES, TYPES_BY_OPS = 3 * TYPES };

/* A dense vector, for a general call. */
recipe recipe_for(int variant, int64_t n);

/* `n`, or a length that a sanitizer gets through. */
int64_t affordable_length(int64_t n);

/* From 10^5 to 4 * 10^6 on a GPU, and about enough for two threads on the CPU. */
int64_t large_count(void);

/* Of rank 2 to 4 and about so many elements. The last extent is from 2 to 500. */
shape swapped_shape(int64_t elements);

/* `usual`, or fewer under a sanitizer. */
int repetitions(int usual);

typedef void case_check(const recipe *r);

void sweep_lengths(int variant, case_check *check, manner simplest);
void sweep_rows(int variant, case_check *check);
void sweep_sections(int variant, case_check *check, int cases);
void sweep_lines(int variant, case_check *check);    /* sets dim */
void sweep_memories(int variant, case_check *check); /* host, pinned and managed inputs */

recipe random_recipe(int variant, int64_t most);

/* Describes the recipe, and makes its input. */
array *new_input(const recipe *r, const char *name);

/* Another array of the input's shape and side. */
array *new_companion(const recipe *r, const char *name, int type, bool is_output);

enum { BOUNDS = CUATOM_ABOVE | CUATOM_AT_LEAST | CUATOM_BELOW | CUATOM_AT_MOST };

/* Options, with the values behind their mask. */
typedef struct selection {
    cuatom_options options;
    array *mask;
} selection;

void add_mask(selection *s, const recipe *r);
void choose_filter(cuatom_options *options, const array *x); /* bounds and CUATOM_ABSOLUTE */
selection choose_selection(const recipe *r, const array *x);
void choose_dim(selection *s, int dim, uint32_t flag);

/* Describes the options, and sometimes gives NULL for none. */
const cuatom_options *options_of(const selection *s);

/* Whether element i is selected, and the value that the call works on. x may be NULL. */
bool selects(const selection *s, const array *x, int64_t i, number *value);

/* Element k of line j along `dim` has the place line_start(j) + k * step. */
typedef struct lines {
    int64_t count, length, step;
} lines;

lines lines_of(shape s, int dim);
int64_t line_start(lines l, int64_t j);

/* Adds each term to the cell that it names, or to none for -1. False if a sum does not fit. */
bool want_cell_sums(array *cells, const int64_t *cell, const number *term, int64_t n);

/* The families' checks, each against its serial reference. */
case_check check_reduce, check_per_dim, check_atomic, check_extrema, check_scan, check_histogram,
    check_scatter, check_pack, check_particles, check_checksum;

enum { FAMILIES = 9 };
extern case_check *const family_checks[FAMILIES];

/* Any type, with an operation that the check takes. */
int random_variant(case_check *check);

void check_fields(const recipe *recipes, int fields);
void check_slots(const recipe *r, int64_t slots);
void check_particle_bins(const recipe *r, int64_t bins);
void check_ordered_slots(const recipe *r, int64_t slots, key_order order);
void check_ordered_particles(const recipe *r, int64_t bins, key_order order);

#endif
