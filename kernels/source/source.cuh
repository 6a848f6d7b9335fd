/* The input seam. A kernel is a template on its source, and reads the call's input in no other way.
 * A new kind of source is a new file with the duties below, and a line in AnySource.
 *
 * On the host, a source is plain data that travels in the kernel's arguments.
 *
 *   Element, NAME                 the type of the values that it hands out, and its name in the log
 *   BATCH                         the elements that `read` gives a thread
 *   COMPUTES                      whether reading is heavy work, and not just loads
 *   prepare(workspace, inputs)    fills it in; may take scratch, so it comes before any output
 *   claim_shared(used, most, threads)   may take dynamic shared memory after the kernel's own
 *                                 `used` bytes, and gives the new total
 *   leave_out_values()            says that only the batches' sets will be looked at
 *
 * On the device, line(j) gives a reader of line j, or of all the lines if they are joined. A reader
 * calls take(batch), and reads nothing at or after `end`.
 *
 *   read(first, end, take)        a warp's WARP * BATCH elements, in one batch or several
 *   read_strip(first, end, take)  a warp's strip: item k is at first + lane + k * WARP
 *   row(first, step)              a thread's way along a row without gaps: each read(first, left,
 *                                 take) takes the next BATCH elements `step` apart, within `left`
 *   in_order(begin, end)          a thread's own part: each read(first, take) takes the next ITEMS
 *   choices(first, length, end)   for a warp: the `chosen` bits of its strips, one after another
 *   values(first, end, wanted, item)    the wanted items of a strip, as the filter leaves them
 *   slab_start<Slot>(), begin_slab(slab, ahead), end_slab(slab, ahead), finish(x)
 *                                 fill a scan's slab, and give its SlabBits. finish applies what is
 *                                 left of the filter to an element, and says whether it passes
 *
 * A batch has these; a set is a word with a bit for each item.
 *
 *   item[k], place(k)             the values, after `absolute`, and their places, which rise
 *   exists, unmasked, chosen      the sets before `end`, within the mask, and within the bounds too
 *   heads                         from in_order: the set that begins a segment
 *   companion(c, item)            from read_strip: a companion's values, as doubles or int64_t
 *
 * Stored and Computed have every duty, so with_source serves any job. Dense and Even are faster for
 * the inputs that they suit, and have only the duties of the variants that ask for them. Reordered
 * wraps a source, for a field that has `places`. */
#ifndef CUATOM_KERNELS_SOURCE_SOURCE_CUH
#define CUATOM_KERNELS_SOURCE_SOURCE_CUH

#include "kernels/host/launch.cuh"
#include "kernels/source/computed.cuh"
#include "kernels/source/stored.cuh"

namespace cuatom {

template <class Source>
using ElementOf = typename std::decay_t<Source>::Element;

/* Calls body(source), for inputs that Source is known to suit. */
template <class Source, class Body>
cuatom_status with_this_source(Workspace &workspace, const Inputs &inputs, Body body) {
    Source source;
    CUATOM_TRY(source.prepare(workspace, inputs));
    return body(static_cast<const Source &>(source));
}

/* The source for any inputs. Kernels that compute are slow to compile, so one whose element is
 * wider than the stored one stands for several. */
template <class IfStored, class IfComputed = Computed<typename IfStored::Element>>
class AnySource {
  public:
    cuatom_status prepare(Workspace &workspace, const Inputs &inputs) {
        is_stored = inputs.are_stored();
        return is_stored ? stored.prepare(workspace, inputs) : computed.prepare(workspace, inputs);
    }

    template <class Body>
    cuatom_status use(Body body) const {
        return is_stored ? body(stored) : body(computed);
    }

  private:
    bool is_stored;
    IfStored stored;
    IfComputed computed;
};

template <class IfStored, class IfComputed = Computed<typename IfStored::Element>, class Body>
cuatom_status with_source(Workspace &workspace, const Inputs &inputs, Body body) {
    AnySource<IfStored, IfComputed> source;
    CUATOM_TRY(source.prepare(workspace, inputs));
    return source.use(body);
}

/* A kernel's arguments: its source, and the rest. */
template <class Source, class Task>
struct Reading {
    Source source;
    Task task;
};

/* Launches a kernel that takes a Reading, of which so many blocks share a multiprocessor. */
template <auto entry, int resident = BLOCKS_PER_MULTIPROCESSOR, class Source, class Task>
cuatom_status launch_reader(Workspace &workspace, Grid grid, const Source &source,
                            const Task &task) {
    Reading<Source, Task> reading{source, task};
    workspace.source = Source::NAME;
    grid.shared = reading.source.claim_shared(grid.shared, workspace.shared_for_each_of(resident),
                                              grid.threads);
    return launch<entry>(workspace, grid, reading);
}

} // namespace cuatom

#endif
