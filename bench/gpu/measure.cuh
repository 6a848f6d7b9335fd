// Times a launch and checks what every run of it wrote.
#pragma once

#include "row.cuh"

namespace bench {

struct Timing {
    double microseconds = 0; // the median
    std::string fault;       // empty when every run was right
};

// With `repeats` 0, slow launches get fewer runs than fast ones. A first run of over a second
// is the only one: warming up would not show in it.
Timing measure(const Launch &launch, const std::vector<Output> &outputs, Clock clock, int repeats);

// The best time in which this GPU moves the traffic. Clears the arena.
double limit_microseconds(Traffic traffic);

} // namespace bench
