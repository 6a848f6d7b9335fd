// Runs the chosen rows. A fault on the GPU spoils its process for good, so rows run in a child,
// and a new child takes over after a row that crashes or hangs.
#include <algorithm>
#include <csignal>
#include <cstring>
#include <map>
#include <memory>

#include <cuda_profiler_api.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "measure.cuh"
#include "report.cuh"
#include "settings.cuh"
#include "worst.cuh"

namespace bench {
namespace {

constexpr int cannot_run = 2;

// Shared between the parent and its children.
struct Progress {
    size_t next;
    int wrong;
    bool in_row;
    Standing *standings; // one for each row
};

Timing time_library(const Trial &trial, const Settings &settings, int64_t *scratch) {
    cuatom_context *ctx = nullptr;
    require(cuatom_context_destroy(nullptr));
    if (trial.clock == Clock::events) {
        require(cuatom_context_create(&ctx));
        require(cuatom_set_async(ctx, 1));
    }
    require(cuatom_set_exact(ctx, trial.exact ? 1 : 0));
    const std::unique_ptr<cuatom_context, cuatom_status (*)(cuatom_context *)> owner(
        ctx, cuatom_context_destroy);
    const Launch call = [&] { require(trial.call(ctx)); };
    const Launch profiled = [&] {
        require(cudaProfilerStart());
        call();
        require(cudaProfilerStop());
    };
    const Timing timing =
        measure(settings.profile ? profiled : call, trial.outputs, trial.clock, settings.repeats);
    require(cuatom_synchronize(ctx));
    require(cuatom_get_scratch_bytes(ctx, scratch));
    return timing;
}

Timing time_baseline(Trial trial, const Settings &settings) {
    trial.call = trial.baseline.call;
    trial.outputs = trial.baseline.outputs;
    trial.exact = false;
    int64_t scratch = 0;
    return time_library(trial, settings, &scratch);
}

Timing time_peer(const Peer &peer, Clock clock, int repeats) {
    static std::map<std::string, Timing> shared;
    Timing &timing = shared[peer.shared_as];
    if (peer.shared_as.empty() || timing.microseconds == 0)
        timing = measure(peer.launch, peer.outputs, clock, repeats);
    if (!peer.other_way || !timing.fault.empty())
        return timing;
    const Timing other = measure(peer.other_way, peer.outputs, clock, repeats);
    return {std::min(timing.microseconds, other.microseconds), other.fault};
}

// The time of something that the row is held against. A fault in it is the row's.
double record(const char *name, const Timing &timing, Result &result) {
    if (result.fault.empty() && !timing.fault.empty())
        result.fault = std::string(name) + ": " + timing.fault;
    return timing.microseconds;
}

void run_row(const Row &row, const Settings &settings, Result &result, Standing &standing) {
    clear_arena();
    const Trial trial = row.prepare();
    result.scratch_budget = trial.scratch_budget;
    const Timing timing = time_library(trial, settings, &result.scratch);
    result.time = timing.microseconds;
    result.fault = timing.fault;
    if (settings.profile)
        return;

    result.target = trial.target;
    if (settings.seed != 0)
        find_variant(trial.call, standing);
    if (trial.baseline.call) {
        result.baseline = trial.baseline.name;
        result.most_times = trial.baseline.most_times;
        result.baseline_time = record(result.baseline, time_baseline(trial, settings), result);
    }
    alarm(0); // a slow peer is no fault of the library's
    if (trial.peer.launch && settings.peers) {
        result.peer = trial.peer.name;
        result.peer_time =
            record(result.peer, time_peer(trial.peer, trial.clock, settings.repeats), result);
    }
    result.limit = trial.traffic.limit;
    result.limit_time = limit_microseconds(trial.traffic);
    standing.of_limit = result.limit_time / result.time;
}

void finish_row(const Rows &rows, const Result &result, FILE *tsv, Progress &progress) {
    print_result(tsv, rows[progress.next].name, result);
    progress.wrong += result.fault.empty() ? 0 : 1;
    progress.next++;
    progress.in_row = false;
}

// Stops early when CUDA has failed for good. False if it never could.
bool run_rows(const Rows &rows, const Settings &settings, FILE *tsv, Progress &progress) {
    const int gibibytes = settings.sweep ? 25 : 16;
    try {
        open_arena(gibibytes);
        if (progress.next == 0) {
            cudaDeviceProp gpu{};
            require(cudaGetDeviceProperties(&gpu, 0));
            std::printf("libcuatom %s on %s\n", cuatom_version(), gpu.name);
            print_heading(tsv);
        }
    } catch (const std::exception &failure) {
        std::fprintf(stderr, "cuatom_bench: needs a GPU with %d GiB free: %s\n", gibibytes + 1,
                     failure.what());
        return false;
    }
    do {
        Result result;
        progress.in_row = true;
        alarm(settings.profile ? 0 : settings.timeout);
        try {
            run_row(rows[progress.next], settings, result, progress.standings[progress.next]);
        } catch (const std::exception &failure) {
            result.fault = std::string("failed: ") + failure.what();
            cudaGetLastError(); // clears the error, if it is of the kind that can be
        }
        const bool usable = cudaDeviceSynchronize() == cudaSuccess;
        alarm(0);
        finish_row(rows, result, tsv, progress);
        if (!usable)
            break;
    } while (progress.next < rows.size());
    return true;
}

bool supervise(const Rows &rows, const Settings &settings, FILE *tsv, Progress &progress) {
    while (progress.next < rows.size()) {
        const size_t first = progress.next;
        const pid_t child = fork();
        if (child == 0)
            _exit(run_rows(rows, settings, tsv, progress) ? 0 : cannot_run);
        int status = 0;
        if (child < 0 || waitpid(child, &status, 0) < 0) {
            std::perror("cuatom_bench: cannot run a child process");
            return false;
        }
        if (progress.in_row) {
            const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
            Result result;
            result.fault = signal == SIGALRM ? "ran past --timeout" : strsignal(signal);
            finish_row(rows, result, tsv, progress);
        }
        if (progress.next == first)
            return false;
    }
    return true;
}

Rows chosen_rows(const Settings &settings) {
    Rows all, chosen;
    const auto sweeps = {add_reduce_sweep, add_histogram_sweep, add_scan_sweep,
                         add_particles_sweep};
    const auto usual = {add_reduce_rows,       add_histogram_rows, add_scan_rows,
                        add_section_rows,      add_layout_rows,    add_scatter_rows,
                        add_key_rows,          add_pack_rows,      add_rounding_rows,
                        add_reproducible_rows, add_exact_rows,     add_expression_rows,
                        add_many_rows};
    if (settings.seed != 0)
        add_random_rows(all, settings.seed);
    else
        for (const auto add : settings.sweep ? sweeps : usual)
            add(all);
    for (const Row &row : all)
        if (settings.selects(row.name))
            chosen.push_back(row);
    return chosen;
}

int run(const Settings &settings) {
    const Rows rows = chosen_rows(settings);
    if (rows.empty()) {
        std::fputs("cuatom_bench: no row's name holds that text; see --list\n", stderr);
        return cannot_run;
    }
    if (settings.list) {
        for (const Row &row : rows)
            std::puts(row.name.c_str());
        return 0;
    }
    FILE *tsv = settings.tsv ? std::fopen(settings.tsv, "w") : nullptr;
    if (settings.tsv && !tsv) {
        std::perror(settings.tsv);
        return cannot_run;
    }
    void *shared = mmap(nullptr, sizeof(Progress) + rows.size() * sizeof(Standing),
                        PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        std::perror("cuatom_bench: mmap");
        return cannot_run;
    }
    Progress &progress = *new (shared) Progress{};
    progress.standings = reinterpret_cast<Standing *>(&progress + 1);
    if (!(settings.profile ? run_rows : supervise)(rows, settings, tsv, progress))
        return cannot_run;
    if (settings.seed != 0)
        print_worst(rows, progress.standings);
    std::printf("%zu rows, %d wrong\n", progress.next, progress.wrong);
    return progress.wrong == 0 ? 0 : 1;
}

} // namespace
} // namespace bench

int main(int argc, char **argv) {
    return bench::run(bench::parse_settings(argc, argv));
}
