/* Arrays in any layout and memory, with their values kept beside them in element
 * order. Whatever is not an element, and every output, starts out as noise. */
#ifndef TESTS_ARRAY_H
#define TESTS_ARRAY_H

#include <stddef.h>

#include "number.h"
#include "runner.h"

typedef struct shape {
    int rank;
    int64_t extent[CUATOM_MAX_RANK];
} shape;

#define SCALAR ((shape){0, {0}})
#define VECTOR(n) ((shape){1, {n}})

int64_t count_of(shape s);
shape without_dim(shape s, int dim);

typedef enum layout {
    DENSE,
    SHIFTED, /* dense, off the 16-byte boundary */
    HALO,
    PITCHED, /* each row on a 16-byte boundary */
    STEPPED,
    REVERSED,
    TRANSPOSED,
    SHUFFLED, /* dimensions in any order, with halos, and some reversed */
    MIXED,
    OUTPUT_LAYOUTS,
    BROADCAST = OUTPUT_LAYOUTS, /* some strides are zero */
    INPUT_LAYOUTS
} layout;

typedef struct array {
    const char *name;
    cuatom_view view;
    cuatom_memory memory;
    int64_t count;
    number *value;
    bool is_output;      /* the call is to leave `value` there; otherwise nothing may change */
    bool exact_nans;     /* one NaN does not stand for another */
    char *block, *image; /* the real memory, and what it holds before the call */
    int64_t bytes;
    bool pooled;
    struct array *next;
} array;

/* The memory for this case's inputs: the back end's, unless the case changes it. */
extern cuatom_memory input_memory;

/* Arrays and scratch last until the next case begins. */
array *new_array(const char *name, int type, shape s, layout how, cuatom_memory memory);
array *new_vector(const char *name, int type, int64_t n); /* dense, in input memory */
array *moved_copy(const array *a, int64_t elements);      /* the same layout at another address */
void *case_scratch(int64_t count, size_t size);
void release_arrays(void);

/* Vectors that hold, or are to get, the numbers listed. */
array *input_list(int type, const double *list, int64_t n);
array *output_list(int type, const double *list, int64_t n);

#define LIST(...) (const double[]){__VA_ARGS__}, COUNT_OF(((const double[]){__VA_ARGS__}))
#define INPUT(type, ...) input_list(type, LIST(__VA_ARGS__))
#define OUTPUT(type, ...) output_list(type, LIST(__VA_ARGS__))

/* An optional argument. */
const cuatom_view *view_of(const array *a);
void *data_of(const array *a);

/* Makes `value` what the array holds before the call. */
void store(array *a);

/* Marks an output, and gives the values for the reference to set. */
number *wanted(array *a);
number *wanted_from(array *a, cuatom_op op); /* an exact sum has only one NaN */

/* Sets `value` to what the array holds before the call, or holds now. */
void recall(array *a);
void fetch(array *a);

/* For all of the case's arrays. */
void upload_arrays(void);
void expect_arrays(void);
void expect_untouched(void); /* outputs too */
bool any_array_in(cuatom_memory memory);

#endif
