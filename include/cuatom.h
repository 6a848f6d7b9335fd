/* libcuatom: minima, sums, histograms, scans and scatters of arrays in GPU or
 * host memory, with the same answer on both.
 *
 * The input's address decides where a call runs: device memory on its GPU,
 * managed memory on the context's GPU, host memory on the CPU. Small results
 * may go to either side; `target`, `table` and `out` live on the input's side.
 *
 * Errors come back as a status. An argument that is refused leaves every
 * output untouched, and the context stays usable after any error.
 *
 * Later releases only add: calls, constants, and members at the end of the
 * structs that begin with their `size`. The other structs never change. */
#ifndef CUATOM_H
#define CUATOM_H

#include <stdint.h>

#define CUATOM_VERSION_MAJOR 0
#define CUATOM_VERSION_MINOR 2
#define CUATOM_VERSION_PATCH 0

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Status and version ------------------------------------------------- */

typedef enum cuatom_status {
    CUATOM_SUCCESS = 0,
    CUATOM_ERROR_ARGUMENT = 1,  /* refused before any work started */
    CUATOM_ERROR_MEMORY = 2,    /* an allocation failed */
    CUATOM_ERROR_NO_DEVICE = 3, /* no GPU, no driver, or built without CUDA */
    CUATOM_ERROR_DEVICE = 4,    /* CUDA reported a failure */
    CUATOM_ERROR_DATA = 5,      /* found in the data: a slot out of range, say */
    CUATOM_ERROR_MPI = 6        /* MPI is not running, or reported a failure */
} cuatom_status;

/* A few words for a status. */
const char *cuatom_status_string(cuatom_status status);

/* The argument and cause behind this thread's latest failure; "" before any. */
const char *cuatom_error_message(void);

/* The version of the library in use, as "major.minor.patch". */
const char *cuatom_version(void);

/* ---- Contexts ------------------------------------------------------------
 * A context holds a stream, settings and scratch memory, and serves one host
 * thread at a time. NULL stands for the calling thread's default context. */

typedef struct cuatom_context cuatom_context;

/* Creating a context does not initialise CUDA. Destroying one waits for its
 * work; graphs captured from it must not be launched afterwards. Destroying
 * NULL releases the default context's memory and resets its settings. */
cuatom_status cuatom_context_create(cuatom_context **ctx);
cuatom_status cuatom_context_destroy(cuatom_context *ctx);

/* `stream` is a cudaStream_t; NULL, the initial one, is the legacy default
 * stream. Work on the new stream is ordered after the context's earlier work. */
cuatom_status cuatom_set_stream(cuatom_context *ctx, void *stream);
cuatom_status cuatom_get_stream(cuatom_context *ctx, void **stream);

/* An asynchronous context only enqueues. It takes device input and results
 * that the GPU can reach, and its calls can be captured in a CUDA graph. */
cuatom_status cuatom_set_async(cuatom_context *ctx, int async);
cuatom_status cuatom_get_async(cuatom_context *ctx, int *async);

/* Real sums and prefixes are always the true ones, rounded once. In exact mode so are
 * bin weights and scattered sums, which otherwise vary in their last bits.
 * Contexts start in it when the environment has CUATOM_EXACT=1. */
cuatom_status cuatom_set_exact(cuatom_context *ctx, int exact);
cuatom_status cuatom_get_exact(cuatom_context *ctx, int *exact);

/* Where calls on data in host memory run. Small results, scalars and copies are not affected.
 * Contexts start with the environment's CUATOM_SIDE, which is auto, cpu or gpu. */
typedef enum cuatom_side {
    CUATOM_SIDE_AUTO =
        0, /* on the CPU; after the context's stream, if kernels can use malloc memory */
    CUATOM_SIDE_CPU = 1, /* on the CPU, without that wait */
    CUATOM_SIDE_GPU = 2  /* on the GPU; refused if it cannot use that memory */
} cuatom_side;

cuatom_status cuatom_set_side(cuatom_context *ctx, cuatom_side side);
cuatom_status cuatom_get_side(cuatom_context *ctx, cuatom_side *side);

/* Waits for the context's stream and reports errors found in the data. */
cuatom_status cuatom_synchronize(cuatom_context *ctx);

/* Sets aside scratch on the context's GPU (on the host when there is none), so
 * that calls which need no more than `bytes` allocate nothing, unless they have a long
 * list of boxes for a GPU. */
cuatom_status cuatom_reserve(cuatom_context *ctx, int64_t bytes);

/* The scratch that the context holds, on all sides together. */
cuatom_status cuatom_get_scratch_bytes(cuatom_context *ctx, int64_t *bytes);

/* ---- Devices and memory ------------------------------------------------- */

enum { CUATOM_CPU = -1 }; /* stands for the host where a device number goes */

/* 0, and success, without a GPU, a driver or CUDA support. */
cuatom_status cuatom_device_count(int *count);

/* Writes a terminated description of a GPU, or of the CPU back end. */
cuatom_status cuatom_device_name(int device, char *name, int64_t size);

/* Chooses the GPU for the context's allocations and managed data, and makes it
 * the thread's current device. Until then the context follows its stream, or
 * else the current device. Getting it gives CUATOM_CPU when there is no GPU. */
cuatom_status cuatom_set_device(cuatom_context *ctx, int device);
cuatom_status cuatom_get_device(cuatom_context *ctx, int *device);

/* Where a call on the data at `address` would run. */
cuatom_status cuatom_device_of(cuatom_context *ctx, const void *address, int *device);

typedef enum cuatom_memory {
    CUATOM_MEMORY_AUTO = 0, /* device memory if there is a GPU, else host memory */
    CUATOM_MEMORY_HOST = 1,
    CUATOM_MEMORY_DEVICE = 2,
    CUATOM_MEMORY_MANAGED = 3,
    CUATOM_MEMORY_PINNED = 4 /* host memory that asynchronous results can go to */
} cuatom_memory;

/* Zero bytes still give an address to free. Freeing NULL does nothing. */
cuatom_status cuatom_allocate(cuatom_context *ctx, cuatom_memory memory, int64_t bytes,
                              void **address);
cuatom_status cuatom_free(cuatom_context *ctx, void *address);

/* Copies between any two sides, in the order of the context's stream. */
cuatom_status cuatom_copy(cuatom_context *ctx, void *to, const void *from, int64_t bytes);

/* ---- Typed calls on contiguous arrays ----------------------------------- */

#include "cuatom/typed.h"

/* ---- Views and options -------------------------------------------------- */

typedef enum cuatom_type {
    CUATOM_F64 = 1,
    CUATOM_F32 = 2,
    CUATOM_I32 = 3,
    CUATOM_I64 = 4,
    CUATOM_I8 = 5 /* bool or int8_t: for masks, segments, copies and expressions */
} cuatom_type;

#define CUATOM_MAX_RANK 7

/* An array as it lies in memory. Dimension 0 runs fastest in element order,
 * which decides ties, scans and indices: list a C array's last subscript first.
 * The address and the strides are multiples of the element's size. */
typedef struct cuatom_view {
    void *data;   /* the first element; not looked at when there are none */
    int32_t type; /* a cuatom_type */
    int32_t rank; /* 0 for a scalar */
    int64_t extent[CUATOM_MAX_RANK];
    int64_t stride[CUATOM_MAX_RANK]; /* in bytes; of either sign, or 0 in an input */
} cuatom_view;

/* Views of one element, of n in a row, and of a dense array. */
cuatom_view cuatom_view_scalar(const void *data, cuatom_type type);
cuatom_view cuatom_view_vector(const void *data, cuatom_type type, int64_t n);
cuatom_view cuatom_view_array(const void *data, cuatom_type type, int rank, const int64_t *extent);

typedef enum cuatom_op {
    CUATOM_OP_MIN = 1,
    CUATOM_OP_MAX = 2,
    CUATOM_OP_SUM = 3,

    /* For reductions only. The first three take any type, and ask which elements are not zero. */
    CUATOM_OP_COUNT = 4,
    CUATOM_OP_ANY = 5,
    CUATOM_OP_ALL = 6,
    CUATOM_OP_NORM2 = 7 /* of reals, without needless overflow or underflow */
} cuatom_op;

enum {
    /* Selection, for every call that takes a mask. The bounds apply after
     * CUATOM_ABSOLUTE and compare exactly; NaN passes none of them. */
    CUATOM_INVERT_MASK = 1 << 0, /* select where the mask is zero */
    CUATOM_ABSOLUTE = 1 << 1,    /* work on |x|; the lowest integer wraps to itself */
    CUATOM_ABOVE = 1 << 2,       /* select x > lower */
    CUATOM_AT_LEAST = 1 << 3,    /* select x >= lower */
    CUATOM_BELOW = 1 << 4,       /* select x < upper */
    CUATOM_AT_MOST = 1 << 5,     /* select x <= upper */

    /* Locations, keys, slots, offsets and `dim` count from 1. Nothing selected
     * gives location 0, and HUGE in place of an infinite identity. */
    CUATOM_FORTRAN = 1 << 6,

    CUATOM_ALONG_DIM = 1 << 7,  /* treat each line along `dim` on its own */
    CUATOM_PER_DIM = 1 << 8,    /* one result for each subscript of `dim` */
    CUATOM_ACCUMULATE = 1 << 9, /* fold into what the result holds */
    CUATOM_EXCLUSIVE = 1 << 10, /* a prefix leaves out its own element */
    CUATOM_REVERSE = 1 << 11,   /* scan from the last element to the first */
    CUATOM_BACK = 1 << 12       /* of equal elements, locate the last */
};

/* Start from CUATOM_OPTIONS_INIT, or pass NULL for none. A call refuses options
 * that it does not take, and reads `lower`, `upper` and `dim` only under their
 * flags. Arrays here have the shape and the side of x. */
typedef struct cuatom_options {
    uint32_t size; /* sizeof(cuatom_options) */
    uint32_t flags;
    const cuatom_view
        *mask; /* of any type, or a scalar on either side; selects where it is not zero */
    double lower, upper;
    int64_t dim;
    const cuatom_view *weights;  /* histogram: F64 or F32 */
    const cuatom_view *segments; /* scan: I8 or I32; a change of value starts a segment */
    const cuatom_view *start;    /* scan: a scalar, on either side */
} cuatom_options;

#define CUATOM_OPTIONS_INIT                                                                        \
    { sizeof(cuatom_options), 0, 0, 0.0, 0.0, 0, 0, 0, 0 }

/* ---- Expressions ---------------------------------------------------------
 * A formula of arrays, which a call computes as it reads. It holds their
 * addresses, and nothing else of the arguments that made it. An error in a text
 * is refused at once; a mistake in shapes or shifts, by the call that uses it. */

typedef struct cuatom_expression cuatom_expression;

/* Parses `text`, in which names[i] stands for views[i]: an array, a scalar that
 * is read at each call, or the view of another expression. */
cuatom_status cuatom_expression_create(const char *text, int count, const char *const *names,
                                       const cuatom_view *views, cuatom_expression **expression);

/* An array for use in other expressions. `dims` is NULL, or says for each of its
 * dimensions which one of the expression's it is, from 0. `within` is NULL, or
 * the array that it is a section of, into which it may be shifted. */
cuatom_status cuatom_expression_array(const cuatom_view *array, const int64_t *dims,
                                      const cuatom_view *within, cuatom_expression **expression);

/* A copy of one value in host memory, for use in other expressions. */
cuatom_status cuatom_expression_constant(const void *value, cuatom_type type,
                                         cuatom_expression **expression);

/* Goes, unchanged, wherever the view of an input does, until the expression is
 * destroyed. Its `type` is CUATOM_COMPUTED plus the type of the elements. */
enum { CUATOM_COMPUTED = 256 };
cuatom_view cuatom_expression_view(const cuatom_expression *expression);

/* Work that is enqueued or captured does not need the expression. NULL is allowed. */
cuatom_status cuatom_expression_destroy(cuatom_expression *expression);

/* ---- General calls ------------------------------------------------------ */

/* Copies between views of one type and shape, in any layouts and on any two sides.
 * An expression may have any type, and is converted as by Fortran's assignment. */
cuatom_status cuatom_copy_view(cuatom_context *ctx, const cuatom_view *to, const cuatom_view *from);

/* The minimum, maximum, sum or other `op` of the selected elements. `value` has the type of
 * x; a sum or norm may also be I64 for I32 and F64 for F32. A count is I64 or I32,
 * and `any` and `all` give 1 or 0 as I32 or I8. `index` is I64, and for minima and
 * maxima only. One of the two may be NULL.
 *
 *   flags              value                 index
 *   none               a scalar              a scalar: the place in element order,
 *                                            or rank(x) elements: the subscripts
 *   CUATOM_ALONG_DIM   x's shape less dim    the same shape: the place on the line
 *   CUATOM_PER_DIM     extent[dim] elements  the same shape: the place in the slice
 *   CUATOM_ACCUMULATE  a scalar on x's side  NULL; an atomic minimum or maximum */
cuatom_status cuatom_reduce(cuatom_context *ctx, cuatom_op op, const cuatom_view *x,
                            const cuatom_options *options, const cuatom_view *value,
                            const cuatom_view *index);

/* The sum of x*y, which have the shape of x; `value` is as for that sum. */
cuatom_status cuatom_dot_product(cuatom_context *ctx, const cuatom_view *x, const cuatom_view *y,
                                 const cuatom_options *options, const cuatom_view *value);

/* Locates the first selected element that equals `wanted`, a scalar on either side.
 * `index` is as for a minimum. */
cuatom_status cuatom_findloc(cuatom_context *ctx, const cuatom_view *x, const cuatom_view *wanted,
                             const cuatom_options *options, const cuatom_view *index);

/* The sum, modulo 2^64, of the selected elements' bits, each taken as an unsigned
 * integer. No order or division of x changes it. The options only select. */
cuatom_status cuatom_checksum(cuatom_context *ctx, const cuatom_view *x,
                              const cuatom_options *options, int64_t *checksum);

typedef struct cuatom_extremum {
    double value;    /* rounded only for an I64 beyond 2^53 */
    int64_t integer; /* the exact value of integer data; else 0 */
    int64_t index;   /* the place in element order */
    /* Those past the rank of x are as for nothing selected. */
    int64_t subscript[CUATOM_MAX_RANK];
} cuatom_extremum;

typedef struct cuatom_extrema_record {
    cuatom_extremum min, max;
    int64_t count; /* the elements selected, and `nans` */
    int64_t nans;  /* all that the mask selects, whatever the bounds */
} cuatom_extrema_record;

/* Reads each of x[0..fields) once and waits once. The fields share a side, but
 * not a type or shape. `options` is NULL or has an entry for each field. */
cuatom_status cuatom_extrema(cuatom_context *ctx, int64_t fields, const cuatom_view *x,
                             const cuatom_options *options, cuatom_extrema_record *records);

/* One result that is wanted, of an array or of a list of boxes that count as one array. */
typedef struct cuatom_request {
    uint32_t size;        /* sizeof(cuatom_request) */
    int32_t op;           /* CUATOM_OP_MIN, _MAX, _SUM or _COUNT */
    int64_t boxes;        /* up to CUATOM_MAX_BOXES; 1 for an array */
    const cuatom_view *x; /* one for each box, all of one type */
    /* NULL, or a selection, whose `mask` is NULL or points to a view for each box. */
    const cuatom_options *options;
} cuatom_request;

#define CUATOM_REQUEST_INIT                                                                        \
    { sizeof(cuatom_request), CUATOM_OP_SUM, 1, 0, 0 }

#define CUATOM_MAX_BOXES 1048576

/* A sum or count is located as a minimum is when nothing was selected. */
typedef struct cuatom_result {
    double value;    /* a real sum is rounded once, to F64 */
    int64_t integer; /* the exact value of a count, or of integer data; else 0 */
    int64_t index;   /* the place in the box's element order, or with CUATOM_PER_DIM in its slice */
    int64_t subscript[CUATOM_MAX_RANK]; /* in the box */
    int64_t box;                        /* counted as subscripts are; ties go to the first */
    int64_t nans;                       /* all that the mask selects; 0 for a count */
    int32_t type;                       /* the cuatom_type of the data */
    int32_t owner;                      /* the rank that holds the location; -1 without MPI */
} cuatom_result;

/* Answers all the requests with one wait. They share a side, but need not share a type or shape.
 * Those of one shape read the arrays, and compute the parts, that they have in common only once.
 *
 * `options` may have CUATOM_FORTRAN and CUATOM_PER_DIM. With the latter, every box has the same
 * extent n in `dim`, and request r gets results[r * n] to results[r * n + n - 1]. `count` is the
 * number of results that there is room for, and must be right. */
cuatom_status cuatom_reduce_many(cuatom_context *ctx, int64_t requests,
                                 const cuatom_request *request, const cuatom_options *options,
                                 int64_t count, cuatom_result *results);

/* A sum that loses nothing, in host memory. All zeros is zero, and it is copied like a number.
 * Its bytes may differ between releases. */
typedef struct cuatom_accumulator {
    int64_t word[70];
} cuatom_accumulator;

/* Adds the selected elements of x[0..boxes), which are as in a request; a box may be a scalar.
 * It waits even on an asynchronous context, and leaves `total` alone if it fails. */
cuatom_status cuatom_accumulate(cuatom_context *ctx, cuatom_accumulator *total, int64_t boxes,
                                const cuatom_view *x, const cuatom_options *options);

/* These add `other` to `total`, and take it away, exactly. */
void cuatom_accumulator_add(cuatom_accumulator *total, const cuatom_accumulator *other);
void cuatom_accumulator_subtract(cuatom_accumulator *total, const cuatom_accumulator *other);

/* Its value, rounded once. */
double cuatom_accumulator_sum(const cuatom_accumulator *total);

/* Samples are compared with edges exactly, an I64 too. For F32 samples, even and
 * logarithmic edges are first rounded to F32, unless they could coincide or overflow. */
typedef enum cuatom_binning {
    CUATOM_BINS_EVEN = 1,      /* equal widths over [lo, hi] */
    CUATOM_BINS_LOG = 2,       /* equal ratios over [lo, hi], with lo > 0 */
    CUATOM_BINS_EVEN_AUTO = 3, /* over the selected finite samples' range */
    CUATOM_BINS_LOG_AUTO = 4,  /* over the selected finite positive samples' range */
    CUATOM_BINS_GIVEN = 5,     /* between `edges`, which may repeat but not fall */
    CUATOM_BINS_INTEGER = 6,   /* integer samples over [integer_lo, integer_hi], exactly */
    CUATOM_BINS_KEYS = 7       /* integer samples are bin numbers */
} cuatom_binning;

/* How one variable is binned. `edges` and `outside` may be on either side. */
typedef struct cuatom_axis {
    uint32_t size;   /* sizeof(cuatom_axis) */
    int32_t binning; /* a cuatom_binning */
    int64_t bins;
    double lo, hi;
    int64_t integer_lo, integer_hi;
    /* bins + 1 edges: read for CUATOM_BINS_GIVEN, else written unless NULL. An
     * integer bin's edge is the lowest integer that reaches it, as a double. */
    double *edges;
    int64_t *outside; /* NULL, or gets the numbers of samples below, above and NaN */
} cuatom_axis;

#define CUATOM_AXIS_INIT                                                                           \
    { sizeof(cuatom_axis), CUATOM_BINS_EVEN, 0, 0.0, 0.0, 0, 0, 0, 0 }

#define CUATOM_MAX_VARIABLES 3

/* The joint histogram of x[0..variables), which share a type and a shape.
 * `counts` has the extents axes[v].bins and is I64, or F64 with weights.
 * CUATOM_ACCUMULATE adds to `counts` and `outside`, and is refused with a range
 * from the data. CUATOM_ABSOLUTE and the bounds look at x[0] alone; with bounds,
 * only axes[0] can take its range from the data. */
cuatom_status cuatom_histogram(cuatom_context *ctx, int variables, const cuatom_view *x,
                               const cuatom_axis *axes, const cuatom_options *options,
                               const cuatom_view *counts);

/* Prefix sums, minima or maxima in element order, or along a dimension. `out`
 * has the shape and type of x; sums of I32 may be I64. Every element of `out` is
 * written; one that is not selected adds nothing. Each line and each segment
 * begins from `start`, or from the identity.
 *
 * `total` is NULL or gets the inclusive result at the scan's last element: a
 * scalar, or x's shape less dim. `start` and `total` have the type of `out`;
 * for sums they may also be I64 for I32 and F64 for F32. */
cuatom_status cuatom_scan(cuatom_context *ctx, cuatom_op op, const cuatom_view *x,
                          const cuatom_options *options, const cuatom_view *out,
                          const cuatom_view *total);

/* Folds each selected element into table[slot]. `slot` is I32 or I64 with the
 * shape of x, and counts the table's elements in their order. For minima and
 * maxima `index` is NULL, or I64 with the table's shape and side: it gets the
 * first selected element that equals the slot's new value, or -1 if none does. */
cuatom_status cuatom_scatter(cuatom_context *ctx, cuatom_op op, const cuatom_view *x,
                             const cuatom_view *slot, const cuatom_options *options,
                             const cuatom_view *table, const cuatom_view *index);

/* Lists the selected elements in order: their `values` (x's type) and their
 * `indices` (I32 or I64), which are vectors on the input's side. Any of the
 * three results may be NULL, and so may x when a mask alone selects. A list
 * that is too short is filled, `count` is set, and the call gives
 * CUATOM_ERROR_DATA with the size needed. */
cuatom_status cuatom_pack(cuatom_context *ctx, const cuatom_view *x, const cuatom_options *options,
                          const cuatom_view *values, const cuatom_view *indices, int64_t *count);

/* Groups I32 keys by value, keeping their order: the keys equal to k are at
 * permutation[offsets[k] .. offsets[k + 1]), and keys out of range follow the
 * last bin. `counts` (bins, I64) and `offsets` (bins + 1, I64) may be NULL.
 * `permutation` is an I32 vector on the keys' side with an element for each key.
 * The only option is CUATOM_FORTRAN. */
cuatom_status cuatom_bin_particles(cuatom_context *ctx, const cuatom_view *key, int64_t bins,
                                   const cuatom_options *options, const cuatom_view *counts,
                                   const cuatom_view *offsets, const cuatom_view *permutation);

#ifdef __cplusplus
}
#endif

#endif
