/* Packing, and binning particles. */
#include "support/recipe.h"

START_TEST(pack_vectors) {
    sweep_lengths(_i, check_pack, PLAIN);
}

START_TEST(pack_sections) {
    sweep_rows(_i, check_pack);
    sweep_sections(_i, check_pack, 200);
}

START_TEST(particle_vectors) {
    sweep_lengths(0, check_particles, PLAIN);
}

START_TEST(particle_sections) {
    sweep_sections(0, check_particles, 200);
}

static const int64_t cells[] = {1, 2, 255, 256, 257, 4096, 65535, 65536, 1 << 20, (1 << 24) + 1};

START_TEST(particles_in_cells) {
    const recipe r = recipe_for(0, affordable_length(on_device ? 3000001 : 200001));
    check_particle_bins(&r, cells[_i]);
}

START_TEST(other_memories) {
    sweep_memories(_i, check_pack);
    sweep_memories(_i, check_particles);
}

int main(void) {
    const bool most_cells = on_device && requested_size() != SIZE_SMALL;
    const test_entry tests[] = {{pack_vectors, TYPES},
                                {pack_sections, TYPES},
                                {particle_vectors, 1},
                                {particle_sections, 1},
                                {particles_in_cells, COUNT_OF(cells) - !most_cells},
                                {other_memories, on_device ? TYPES : 0}};
    return run_tests(tests, COUNT_OF(tests));
}
