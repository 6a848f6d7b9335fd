/* The GPU's memory runs out. That would break the programs beside this one, so it takes
 * CUATOM_TEST_SIZE=large, which runs one at a time. */
#include "famine.h"

enum { MOST_BLOCKS = 4096, SMALLEST_BLOCK = 64 << 10, ELBOW_ROOM = 256 << 20 };

typedef struct hoard {
    void *block[MOST_BLOCKS];
    int count;
} hoard;

static hoard lasting, for_one_call;

static void take_all(hoard *h, int64_t largest) {
    for (int64_t bytes = largest; bytes >= SMALLEST_BLOCK && h->count < MOST_BLOCKS;) {
        const cuatom_status status =
            cuatom_allocate(NULL, CUATOM_MEMORY_DEVICE, bytes, &h->block[h->count]);
        if (status == CUATOM_SUCCESS)
            h->count++;
        else if (EXPECT_STATUS(status, CUATOM_ERROR_MEMORY))
            bytes /= 4;
        else
            abandon_test();
    }
}

static void give_back(hoard *h) {
    while (h->count > 0)
        REQUIRE_SUCCESS(cuatom_free(NULL, h->block[--h->count]));
}

/* Most of the memory is taken just once, which is quicker. */
static void take_most(void) {
    if (lasting.count > 0)
        return;
    void *room[4] = {NULL};
    for (int k = 0; k < COUNT_OF(room); k++)
        REQUIRE_SUCCESS(cuatom_allocate(NULL, CUATOM_MEMORY_DEVICE, ELBOW_ROOM, &room[k]));
    take_all(&lasting, INT64_C(1) << 36);
    for (int k = 0; k < COUNT_OF(room); k++)
        REQUIRE_SUCCESS(cuatom_free(NULL, room[k]));
}

/* The context starts with nothing at all, then with 256 KiB of scratch, then 4 MiB, and so on. */
static void begin_famine(cuatom_context *ctx, int ration) {
    if (ration > 0)
        REQUIRE_SUCCESS(cuatom_reserve(ctx, ration < 4 ? 16384 << 4 * ration : ELBOW_ROOM));
    ck_assert_int_le(ration, 4);
    take_all(&for_one_call, ELBOW_ROOM);
}

static void end_famine(cuatom_status status) {
    (void)status;
    give_back(&for_one_call);
}

/* CUDA loads a kernel at its first launch, which may then be what lacks memory. */
START_TEST(a_first_launch_can_be_repeated) {
    const array *x = INPUT(CUATOM_F32, 1, 2, 3), *out = OUTPUT(CUATOM_F32, 1, 3, 6);
    upload_arrays();
    take_most();
    begin_famine(NULL, 0);
    const cuatom_status status = cuatom_inclusive_scan_f32(NULL, data_of(x), 3, data_of(out), NULL);
    EXPECT(status == CUATOM_SUCCESS || status == CUATOM_ERROR_MEMORY);
    EXPECT_STATUS(cuatom_reserve(NULL, ELBOW_ROOM), CUATOM_ERROR_MEMORY);
    end_famine(status);
    end_call(cuatom_inclusive_scan_f32(begin_call(), data_of(x), 3, data_of(out), NULL),
             CUATOM_SUCCESS);
}

START_TEST(calls_without_memory) {
    static const famine exhaustion = {.begin = begin_famine, .end = end_famine};
    take_most();
    check_in_famine(&exhaustion, _i, 3);
}

int main(void) {
    if (requested_size() != SIZE_LARGE)
        return skip_tests("needs CUATOM_TEST_SIZE=large");
    const test_entry tests[] = {{a_first_launch_can_be_repeated, 1},
                                {calls_without_memory, FAMINE_VARIANTS}};
    return run_tests(tests, COUNT_OF(tests));
}
