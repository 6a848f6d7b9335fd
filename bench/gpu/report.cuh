// A row's figures, as a line of text and as a line of tab-separated values.
#pragma once

#include <cstdio>

#include "row.cuh"

namespace bench {

// Times are in microseconds, and 0 where nothing was measured.
struct Result {
    double time = 0, limit_time = 0, peer_time = 0, baseline_time = 0;
    Limit limit = Limit::none;
    const char *peer = "", *baseline = "";
    Target target;
    double most_times = 0; // of the baseline
    int64_t scratch = 0, scratch_budget = 0;
    std::string fault;
};

// `tsv` may be null.
void print_heading(FILE *tsv);
void print_result(FILE *tsv, const std::string &row, const Result &result);

} // namespace bench
