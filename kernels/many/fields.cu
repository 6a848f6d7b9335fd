/* Both extrema and the counts of stored fields, several in one launch that also reports them. */
#include "kernels/many/many.cuh"
#include "kernels/reduce/folds.cuh"
#include "kernels/reduce/lines.cuh"

namespace cuatom {
namespace {

/* Sources side by side, as many as a kernel's arguments hold. */
template <class Source>
struct Fields {
    static constexpr const char *NAME = Source::NAME;

    struct Field {
        Source source;
        int64_t count;
        cuatom_shape shape;
        cuatom_question question[2];
        int questions, box;
    };

    static constexpr int MOST =
        std::min<int>(8, (MOST_ARGUMENT_BYTES - 2 * CACHE_LINE) / sizeof(Field));
    Field field[MOST];

    int claim_shared(int used, int /*most*/, int /*threads*/) { return used; }
};

struct Task {
    Split split; /* of the longest */
    Control *control;
    cuatom_outlet outlet;
};

template <class Source>
__global__ void __launch_bounds__(BLOCK_THREADS, BLOCKS_PER_MULTIPROCESSOR)
    survey_side_by_side(const __grid_constant__ Reading<Fields<Source>, Task> reading) {
    const Task &task = reading.task;
    const auto &field = reading.source.field[blockIdx.y];
    const auto report = [&](cuatom_survey all) {
#pragma unroll 1
        for (int q = 0; q < field.questions; q++) {
            cuatom_finding found = cuatom_nothing_found(field.question[q]);
            found.best = field.question[q].op == CUATOM_OP_MIN ? all.min : all.max;
            found.count = all.count;
            found.nans = all.nans;
            cuatom_report_finding(&task.outlet, field.question[q], 0, &found, 0,
                                  {&field.shape, 0, field.box});
        }
    };
    fold_line(SurveyFold<typename Source::Element>(), field.source, 0, field.count, task.split,
              {blockIdx.y, blockIdx.x, gridDim.x, task.control}, report);
}

const cuatom_field &field_of(const cuatom_pass &pass) {
    return *pass.box->pattern->field[0];
}

/* Takes the `next` pass, and those after it that can share its launch. */
template <class Source>
cuatom_status survey(Workspace &workspace, const cuatom_many_job &job, const cuatom_pass *&next) {
    const cuatom_field &first = field_of(*next);
    Fields<Source> fields;
    int64_t longest = 0;
    int taken = 0;
    do {
        auto &field = fields.field[taken++];
        CUATOM_TRY(field.source.prepare(workspace, Inputs(field_of(*next))));
        field.count = line_length_in(*next);
        field.shape = next->box->pattern->shape;
        std::copy_n(next->question, next->requests, field.question);
        field.questions = next->requests;
        field.box = int(next->box->number);
        longest = std::max(longest, field.count);
        next++;
    } while (next < job.pass + job.passes && taken < Fields<Source>::MOST &&
             go_together(workspace, first, field_of(*next)));
    const Task task{
        split_lines(workspace, longest, taken, Source::BATCH, workspace.resident_blocks()),
        workspace.control, job.outlet};
    Grid grid{task.split.parts, BLOCK_THREADS};
    grid.blocks.y = taken;
    return launch_reader<survey_side_by_side<Source>>(workspace, grid, fields, task);
}

} // namespace

cuatom_status survey_fields(Workspace &workspace, const cuatom_many_job &job) {
    for (const cuatom_pass *next = job.pass; next < job.pass + job.passes;)
        CUATOM_TRY(with_type(field_of(*next).x.type, [&](auto zero) {
            using Source = Stored<decltype(zero)>;
            return field_of(*next).places ? survey<Reordered<Source>>(workspace, job, next)
                                          : survey<Source>(workspace, job, next);
        }));
    return CUATOM_SUCCESS;
}

} // namespace cuatom
