/* The source for a job of several results. It has a machine's code for each pattern, which yields a
 * batch for one request after another, and tables that say where the boxes are. */
#ifndef CUATOM_KERNELS_SOURCE_PASSES_CUH
#define CUATOM_KERNELS_SOURCE_PASSES_CUH

#include "kernels/plan/passes.hpp"
#include "kernels/source/batch.cuh"
#include "kernels/source/interpreter.cuh"
#include "kernels/source/reordered.cuh"
#include "kernels/source/selection.cuh"

namespace cuatom {

/* The words begin with every Pass, and then every Question in the same order. */
struct Passes : Code<220> {
    static constexpr const char *NAME = "computed";

    struct Pass {
        Crews crews;
        int64_t first_finding; /* of its parts: by request, then line, then part */
        unsigned first_block;
        int first_question;
        int box_words; /* where its boxes begin; one more marks their end */
        int boxes : 24, requests : 8;
        int places; /* the word with their Walk, or 0 */
    };

    struct Question {
        cuatom_question asked;
        int pass;
    };

    struct Box {
        int64_t first_run, first_place, displacement;
        int pattern; /* the word with its line's length; its shape precedes that, its code follows
                      */
        int number;
    };

    /* The payload of each stop in the code. */
    struct Yield {
        int8_t op, type;
        bool repeats;  /* the next request has the same field, and no code */
        bool is_plain; /* nothing is selected or spoiled; otherwise a filter follows the stop */
        bool has_mask;
    };

    int passes;
    int most_requests; /* of any pass */
    bool reorders;     /* some pass has `places` */
    unsigned most_parts;
    int64_t lines, blocks, findings;

    cuatom_status prepare(Workspace &workspace, const cuatom_many_job &job);

    __device__ Pass pass(int p) const { return at<Pass>(p * WORDS_OF<Pass>); }
    __device__ Question question(int q) const { return at<Question>(passes * WORDS_OF<Pass> + q); }
    __device__ Box box(const Pass &of, int b) const {
        return at<Box>(of.box_words + b * WORDS_OF<Box>);
    }
    __device__ cuatom_shape shape(const Box &of) const {
        return at<cuatom_shape>(of.pattern - WORDS_OF<cuatom_shape>);
    }

    /* The items of a batch of pass p, for which `places` may be set. */
    template <class T>
    __device__ auto reordered(int p, const SpacedBatch<T> &batch) const {
        return ReorderedBatch(batch, [this, p](int64_t read) {
            const int word = pass(p).places;
            return word ? at<Walk>(word).position(read) : Walk::Position{read};
        });
    }

    __device__ int pass_of_block(unsigned block) const {
        return last_where(0, passes, [&](int p) { return pass(p).first_block <= block; });
    }

    __device__ Box box_of_place(const Pass &in, int64_t place) const {
        return box(in,
                   last_where(0, in.boxes, [&](int b) { return box(in, b).first_place <= place; }));
    }

    /* The runs begin, begin + step, ... before `end` of a line. */
    struct Runs {
        int64_t line, begin, end;
        unsigned step;
    };

    /* Calls take(r, op, batch) with this thread's items of each run, for pass p's first `requests`.
     * The items are doubles or int64_t. */
    template <class Take>
    __device__ __forceinline__ void read(int p, int requests, Runs runs, Take take) const {
        int b = -1;
#pragma unroll 1
        for (int64_t run = runs.begin; run < runs.end;) {
            const Pass in = pass(opaque(p));
            b = box_of_run(in, run, b);
            const Box own = box(in, b);
            const int lanes = in.crews.lanes, run_length = lanes * ITEMS;
            const auto length = at<int64_t>(own.pattern);
            const int64_t first = (run - own.first_run) * run_length + (lane() & (lanes - 1));
            Stretch stretch{
                runs.line * length + first, length - first,  own.first_place - runs.line * length,
                own.displacement,           own.pattern + 1, lanes};
#pragma unroll 1
            for (const int64_t end = min(runs.end, box(in, b + 1).first_run); run < end;
                 run += runs.step) {
                read_run(stretch, requests, take);
                stretch.first += int64_t(runs.step) * (lanes * ITEMS);
                stretch.left -= int64_t(runs.step) * (lanes * ITEMS);
            }
        }
    }

  private:
    /* What a thread has left of a line in a box. */
    struct Stretch {
        int64_t first, left; /* among the box's joined lines */
        int64_t to_place;    /* from there to the list's places */
        int64_t displacement;
        int code, step;
    };

    template <class Take>
    __device__ __forceinline__ void read_run(const Stretch &stretch, int requests,
                                             Take take) const {
        const unsigned exists = present(stretch.left, stretch.step);
        Slots::Local local;
        Interpreter<Passes> interpreter(
            {*this, stretch.first, stretch.step, exists, stretch.displacement}, local);
#pragma unroll 1
        for (int r = 0, next = stretch.code; r < requests; r++) {
            const auto yield = bit_cast<Yield>(interpreter.run(next).payload);
            const auto hand_out = [&](auto zero) {
                SpacedBatch<decltype(zero)> batch;
                batch.first = interpreter.places.first_place() + stretch.to_place;
                batch.step = stretch.step;
                batch.chosen = batch.unmasked = batch.exists = exists;
                take_items(batch, interpreter, yield, next);
                take(r, yield.op, batch);
            };
            if (cuatom_is_real(yield.type))
                hand_out(0.0);
            else
                hand_out(int64_t(0));
        }
    }

    /* The last of [begin, end) that passes a test which `begin` does, and later ones stop passing.
     */
    template <class Test>
    static __device__ int last_where(int begin, int end, Test test) {
#pragma unroll 1
        while (end - begin > 1) {
            const int middle = begin + (end - begin) / 2;
            if (test(middle))
                begin = middle;
            else
                end = middle;
        }
        return begin;
    }

    /* Tries the thread's `earlier` box, and then the one that would be right if all were alike. */
    __device__ int box_of_run(const Pass &in, int64_t run, int earlier) const {
        const auto has_begun = [&](int b) { return box(in, b).first_run <= run; };
        if (!has_begun(earlier + 1))
            return earlier;
        const int guess =
            min(int((float(run) + 0.5F) / float(in.crews.runs) * float(in.boxes)), in.boxes - 1);
        const bool reached = has_begun(guess);
        if (reached && !has_begun(guess + 1))
            return guess;
        return last_where(reached ? guess + 1 : earlier + 1, reached ? in.boxes : guess, has_begun);
    }

    template <class T>
    __device__ __forceinline__ void take_items(SpacedBatch<T> &batch,
                                               Interpreter<Passes> &interpreter, Yield yield,
                                               int &next) const {
        each_item([&](int k) { batch.item[k] = interpreter.accumulator[k].as<T>(); });
        if (yield.is_plain)
            return;
        choose_items(batch, yield.has_mask, interpreter.marked(MASK), at<cuatom_filter>(next),
                     yield.type);
        next += WORDS_OF<cuatom_filter>;
        /* A magnitude is its own, so one set of registers can serve a request that repeats. */
        each_item([&](int k) { interpreter.accumulator[k].set(batch.item[k]); });
        interpreter.report(interpreter.spoiled & batch.unmasked);
        if (!yield.repeats)
            interpreter.clear_marks();
    }
};
static_assert(WORDS_OF<Passes::Question> == 1);

} // namespace cuatom

#endif
