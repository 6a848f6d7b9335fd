#include "kernels/source/passes.cuh"

#include <cinttypes>

#include "kernels/source/assembler.cuh"

namespace cuatom {
namespace {

bool is_read(const cuatom_pattern &pattern, int r) {
    return r == 0 || pattern.field[r] != pattern.field[r - 1];
}

/* Between one request and the next, other warps push an array out of the L1 cache. */
void keep_shared_reads(Assembler &assembler, const cuatom_pass &pass, const cuatom_pattern &pattern,
                       int worth_keeping) {
    constexpr int most_counted = 32, most_kept = 2;
    Read reads[most_counted];
    int uses[most_counted] = {}, counted = 0, kept = 0;
    const auto count = [&](Read read) {
        const auto i = int(std::find(reads, reads + counted, read) - reads);
        if (i == most_counted)
            return;
        reads[i] = read;
        counted = std::max(counted, i + 1);
        if (++uses[i] == worth_keeping && kept++ < most_kept)
            assembler.keep(*read.array, read.offset);
    };
    for (int r = 0; r < pass.requests; r++)
        if (is_read(pattern, r)) {
            for_each_read(pattern.field[r]->mask, count);
            for_each_read(pattern.field[r]->x, count);
        }
}

/* Writes the passes' boxes, and the patterns that they have. */
class BoxWriter {
  public:
    BoxWriter(Draft &draft, Passes &source, const Tuning &tuning)
        : draft(draft), source(source), tuning(tuning) {}

    /* Gives the first word. The first box's pattern goes before, to be among the near words. */
    int write(const cuatom_pass &pass, const Crews &crews) {
        constexpr int64_t words = WORDS_OF<Passes::Box>;
        pass_words = draft.words();
        if (pass.boxes > 0)
            word_of(pass, *pass.box->pattern);
        const int first = draft.skip((pass.boxes + 1) * words);
        int64_t run = 0;
        for (int64_t b = 0; b < pass.boxes; b++) {
            const cuatom_box &box = pass.box[b];
            draft.set(first + b * words, Passes::Box{run, box.first_place, box.displacement,
                                                     word_of(pass, *box.pattern), int(box.number)});
            run += crews.runs_in(box);
        }
        draft.set(first + pass.boxes * words, Passes::Box{run, 0, 0, 0, 0});
        return first;
    }

  private:
    static constexpr int REMEMBERED_BITS = 8;
    static constexpr uint64_t GOLDEN = 0x9E3779B97F4A7C15;

    Draft &draft;
    Passes &source;
    const Tuning &tuning;

    /* A pattern that another has pushed out is only written again. */
    struct Written {
        const cuatom_pattern *pattern;
        int word;
    } written[1 << REMEMBERED_BITS] = {};

    int pass_words = 0; /* where those of the current pass begin */

    int word_of(const cuatom_pass &pass, const cuatom_pattern &pattern) {
        Written &known = written[uintptr_t(&pattern) * GOLDEN >> (64 - REMEMBERED_BITS)];
        if (known.pattern != &pattern || known.word < pass_words)
            known = {&pattern, write_pattern(pass, pattern)};
        return known.word;
    }

    int write_pattern(const cuatom_pass &pass, const cuatom_pattern &pattern) {
        const cuatom_operand &model = pattern.field[0]->x;
        const Inputs inputs(*pattern.field[0]);
        Assembler assembler(draft, source, inputs, model.along.count * model.across.count);
        draft.put(pattern.shape);
        const int word = draft.put(model.along.count);
        if (pass.requests >= tuning.reads_worth_keeping)
            keep_shared_reads(assembler, pass, pattern, tuning.reads_worth_keeping);
        for (int r = 0; r < pass.requests; r++) {
            const cuatom_field &field = *pattern.field[r];
            const bool has_mask = field.mask.type != 0;
            if (is_read(pattern, r) && has_mask)
                assembler.add_mask(field.mask);
            if (is_read(pattern, r))
                assembler.add_widened(field.x, true);
            const Passes::Yield yield{pass.question[r].op, pass.question[r].type,
                                      r + 1 < pass.requests && !is_read(pattern, r + 1),
                                      !has_mask && cuatom_ignores_values(&field.filter) &&
                                          !assembler.may_spoil(),
                                      has_mask};
            uint64_t payload = 0;
            memcpy(&payload, &yield, sizeof yield);
            assembler.stop(payload);
            if (!yield.is_plain)
                draft.put(field.filter);
        }
        return word;
    }
};

} // namespace

cuatom_status Passes::prepare(Workspace &workspace, const cuatom_many_job &job) {
    begin(&workspace.faults[CUATOM_FAULT_ARITHMETIC]);
    passes = int(job.passes);
    lines = job.outlet.lines;
    most_requests = 0;
    reorders = false;
    most_parts = 0;
    blocks = findings = 0;

    Draft draft;
    BoxWriter boxes(draft, *this, workspace.tuning);
    draft.skip(job.passes * WORDS_OF<Pass>);
    const int64_t question_words = draft.skip(job.requests);
    const int64_t block_tiles = tiles_for_each_block(workspace, job);
    for (int p = 0, q = 0; p < passes; p++) {
        const cuatom_pass &pass = job.pass[p];
        const Crews crews(workspace, pass, lines, block_tiles);
        const cuatom_walk *places = pass.boxes > 0 ? pass.box->pattern->field[0]->places : nullptr;
        reorders |= places != nullptr;
        draft.set(int64_t(p) * WORDS_OF<Pass>,
                  Pass{crews, findings, unsigned(blocks), q, boxes.write(pass, crews),
                       int(pass.boxes), pass.requests, places ? draft.put(Walk::of(*places)) : 0});
        for (int r = 0; r < pass.requests; r++)
            draft.set(question_words + q++, Question{pass.question[r], p});
        blocks += crews.blocks(lines);
        findings += pass.requests * lines * crews.split.parts;
        most_requests = std::max(most_requests, pass.requests);
        most_parts = std::max(most_parts, crews.split.parts);
    }
    if (std::max(blocks, job.requests * lines) > INT32_MAX)
        return cuatom_refuse("%" PRId64 " results are too many for one call on a GPU",
                             job.requests * lines);
    return fill(workspace, draft);
}

} // namespace cuatom
