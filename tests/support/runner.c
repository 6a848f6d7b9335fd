/* Starting CUDA takes a second, so tests share a worker process. A supervisor
 * replaces the worker when it crashes, hangs or loses its GPU. */
#include "runner.h"

#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "call.h"
#include "random.h"

enum { EXIT_SKIP = 77, EXIT_GPU_LOST = 78, CASES_SHOWN = 3, HANGS_ALLOWED = 3 };

/* Shared between the supervisor and its workers. */
static struct progress {
    int test, variant;
    int passed, failed, skipped;
    int64_t cases;
    char name[128], description[32768];
} * progress;

static uint64_t case_seed;
static int wrong_cases;
static bool case_is_wrong, gpu_lost;

static bool setting_is(const char *name, const char *value) {
    const char *setting = getenv(name);
    return setting && strcasecmp(setting, value) == 0;
}

test_size requested_size(void) {
    if (setting_is("CUATOM_TEST_SIZE", "small"))
        return SIZE_SMALL;
    return setting_is("CUATOM_TEST_SIZE", "large") ? SIZE_LARGE : SIZE_NORMAL;
}

void begin_case(void) {
    case_seed++;
    repeat_case();
}

void repeat_case(void) {
    release_arrays();
    progress->cases++;
    progress->description[0] = '\0';
    case_is_wrong = false;
    seed_random(case_seed);
    describe("seed %#" PRIx64, case_seed);
}

void describe(const char *format, ...) {
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    const size_t used = strlen(progress->description);
    snprintf(progress->description + used, sizeof progress->description - used, "    %s\n", line);
}

void fail_case(const char *format, ...) {
    wrong_cases += !case_is_wrong;
    if (wrong_cases <= CASES_SHOWN || gpu_lost) {
        if (!case_is_wrong)
            printf("%s:\n%s", progress->name, progress->description);
        va_list arguments;
        va_start(arguments, format);
        printf("  ! ");
        vprintf(format, arguments);
        printf("\n");
        va_end(arguments);
    }
    case_is_wrong = true;
}

void abandon_test(void) {
    ck_abort_msg("the test cannot go on");
    abort();
}

bool expect_status(cuatom_status got, cuatom_status wanted, const char *call) {
    if (got == wanted)
        return true;
    gpu_lost = got == CUATOM_ERROR_DEVICE;
    fail_case("%s: got \"%s\" (%s), wanted \"%s\"", call, cuatom_status_string(got),
              got ? cuatom_error_message() : "", cuatom_status_string(wanted));
    if (gpu_lost)
        abandon_test();
    return false;
}

static void conclude_test(void) {
    ck_assert_msg(wrong_cases == 0, "%d wrong cases", wrong_cases);
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Depends on the test alone, so CK_RUN_CASE repeats the same cases. */
static uint64_t first_seed(const char *name) {
    const char *setting = getenv("CUATOM_TEST_SEED");
    uint64_t seed = setting ? strtoull(setting, NULL, 0) : 0;
    for (; *name; name++)
        seed = seed * 1000003 + (unsigned char)*name;
    return seed << 20;
}

/* Check's own handler would kill the supervisor too. */
static void begin_test(void) {
    (void)signal(SIGALRM, SIG_DFL);
    begin_case();
}

static void run_variant(const TTest *test, int variant) {
    const double start = seconds();
    snprintf(progress->name, sizeof progress->name, "%s[%d]", test->name, variant);
    case_seed = first_seed(progress->name);
    wrong_cases = 0;

    TCase *tcase = tcase_create(test->name);
    tcase_add_checked_fixture(tcase, begin_test, conclude_test);
    tcase_add_loop_test(tcase, test, variant, variant + 1);
    Suite *suite = suite_create(on_device ? "device" : "host");
    suite_add_tcase(suite, tcase);
    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_NOFORK);
    srunner_run_all(runner, CK_SILENT);

    const int failed = srunner_ntests_failed(runner), run = srunner_ntests_run(runner);
    if (failed) {
        TestResult **results = srunner_failures(runner);
        printf("FAILED %s: %s\n", progress->name, tr_msg(results[0]));
        free((void *)results);
    } else if (run && setting_is("CK_VERBOSITY", "verbose")) {
        printf("passed %s in %.2f s\n", progress->name, seconds() - start);
    }
    progress->failed += failed;
    progress->passed += run - failed;
    srunner_free(runner);
    release_arrays();
    reset_contexts();
}

int skip_tests(const char *why) {
    puts(why);
    return EXIT_SKIP;
}

static int work(const test_entry *tests, int count) {
    int devices = 0;
    if (on_device && (cuatom_device_count(&devices) != CUATOM_SUCCESS || devices == 0)) {
        puts("no GPU");
        return setting_is("CUATOM_REQUIRE_GPU", "1") ? EXIT_FAILURE : EXIT_SKIP;
    }
    const unsigned patience = on_device && requested_size() == SIZE_NORMAL ? 30 : 300;
    for (; progress->test < count; progress->test++, progress->variant = 0) {
        if (tests[progress->test].variants == 0) {
            printf("skipped %s\n", tests[progress->test].test->name);
            progress->skipped++;
        }
        while (progress->variant < tests[progress->test].variants) {
            alarm(setting_is("CK_FORK", "no") ? 0 : patience);
            run_variant(tests[progress->test].test, progress->variant++);
            if (gpu_lost)
                return EXIT_GPU_LOST;
        }
    }
    return EXIT_SUCCESS;
}

/* The library keeps to one thread in a forked child, so the host's worker starts afresh. It finds
 * the progress in the file that this variable numbers. */
static const char progress_variable[] = "CUATOM_TEST_PROGRESS";

static _Noreturn void become_worker(const test_entry *tests, int count, int progress_file) {
    if (on_device)
        exit(work(tests, count));
    char file_text[16];
    snprintf(file_text, sizeof file_text, "%d", progress_file);
    setenv(progress_variable, file_text, 1);
    setenv("OMP_NUM_THREADS", "3", 0);
    setenv("OMP_WAIT_POLICY", "passive", 0);
    execl("/proc/self/exe", program_invocation_name, (char *)NULL);
    perror("worker");
    exit(EXIT_FAILURE);
}

static int supervise(const test_entry *tests, int count, int progress_file) {
    for (int hangs = 0; hangs < HANGS_ALLOWED;) {
        const pid_t worker = fork();
        if (worker == 0)
            become_worker(tests, count, progress_file);
        int status = 0;
        if (worker < 0 || waitpid(worker, &status, 0) < 0) {
            perror("worker");
            return EXIT_FAILURE;
        }
        if (WIFEXITED(status) && WEXITSTATUS(status) != EXIT_GPU_LOST)
            return WEXITSTATUS(status);
        if (WIFSIGNALED(status)) {
            printf("%s:\n%sFAILED %s: %s\n", progress->name, progress->description, progress->name,
                   WTERMSIG(status) == SIGALRM ? "no end in sight" : strsignal(WTERMSIG(status)));
            progress->failed++;
            hangs += WTERMSIG(status) == SIGALRM;
            if (progress->test == count || progress->variant == 0)
                return EXIT_FAILURE;
        }
    }
    puts("too many hangs: the remaining tests were not run");
    return EXIT_FAILURE;
}

int run_tests(const test_entry *tests, int count) {
    const double start = seconds();
    setvbuf(stdout, NULL, _IOLBF, 0);
    unsetenv("CUATOM_EXACT"); /* each test chooses its mode, and its side */
    unsetenv("CUATOM_SIDE");
    /* Reusing the heap's pages halves the time of the long cases. */
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
    const char *inherited = getenv(progress_variable);
    const int file = inherited ? (int)strtol(inherited, NULL, 10) : memfd_create("progress", 0);
    progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (progress == MAP_FAILED || ftruncate(file, sizeof *progress) != 0) {
        perror("progress");
        return EXIT_FAILURE;
    }
    if (inherited)
        return work(tests, count);
    const bool alone = setting_is("CK_FORK", "no") || requested_size() == SIZE_SMALL;
    const int status = alone ? work(tests, count) : supervise(tests, count, file);
    if (status == EXIT_SKIP)
        return status;
    printf("%s: %d tests passed, %d failed, %d skipped; %" PRId64 " cases in %.1f s\n",
           on_device ? "device" : "host", progress->passed, progress->failed, progress->skipped,
           progress->cases, seconds() - start);
    if (status || progress->failed)
        return EXIT_FAILURE;
    if (progress->skipped == count)
        return EXIT_SKIP;
    return progress->passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
