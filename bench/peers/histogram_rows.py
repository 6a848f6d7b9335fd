"""Histograms, checked against searches in the sorted samples."""

from functools import lru_cache, partial

from measure import (
    LARGE_N,
    LOG_UNIFORM_LO,
    Call,
    Row,
    Rows,
    Trial,
    cupy,
    keys,
    samples,
    size_name,
    torch,
)

# CuPy calls CUB, which keeps a copy of the bins for each block: tens of GB beyond this.
MOST_CUPY_BINS = 1 << 20
JOINT_BINS = 128


@lru_cache(maxsize=1)
def with_sorted(spread: str) -> tuple[torch.Tensor, torch.Tensor]:
    x = samples(LARGE_N, spread)
    return x, x.sort().values


def even_edges(bins: int, lo: float = 0, hi: float = 1) -> torch.Tensor:
    edges = lo + torch.arange(bins + 1, dtype=torch.float64, device="cuda") * ((hi - lo) / bins)
    edges[-1] = hi
    return edges


def counts_between(ordered: torch.Tensor, edges: torch.Tensor) -> torch.Tensor:
    places = torch.searchsorted(ordered, edges)
    places[-1:] = torch.searchsorted(ordered, edges[-1:], right=True)
    return places.diff()


def even_trial(bins: int, spread: str) -> Trial:
    x, ordered = with_sorted(spread)
    calls: list[tuple[str, Call]] = [("torch", lambda: x.histc(bins, 0, 1))]
    if bins <= MOST_CUPY_BINS:
        on_cupy = cupy.from_dlpack(x)
        calls.append(("cupy", lambda: cupy.histogram(on_cupy, bins, (0, 1))[0]))
    return Trial(calls, (counts_between(ordered, even_edges(bins)),))


def narrow_trial(dtype: torch.dtype, bins: int, top: int) -> Trial:
    x = (keys(LARGE_N, 1 << 24).double() * (top / (1 << 24))).to(dtype)
    right = counts_between(x.double().sort().values, even_edges(bins, 0, top))
    return Trial([("torch", lambda: x.histc(bins, 0, top))], (right,))


def auto_range_trial() -> Trial:
    x, ordered = with_sorted("normal")
    right = counts_between(ordered, even_edges(256, float(ordered[0]), float(ordered[-1])))
    return Trial([("torch", lambda: x.histc(256))], (right,))


def stored_edges_trial(bins: int, log: bool) -> Trial:
    x, ordered = with_sorted("log_uniform" if log else "uniform")
    edges = LOG_UNIFORM_LO ** (1 - even_edges(bins)) if log else even_edges(bins).square()
    on_cupy, cupy_edges = cupy.from_dlpack(x), cupy.from_dlpack(edges)
    # The last bin has no end here: no sample lies above it.
    starts = edges[:-1]
    return Trial(
        [
            (
                "torch",
                lambda: torch.bucketize(x, starts, out_int32=True, right=True).histc(
                    bins, 1, bins + 1
                ),
            ),
            ("cupy", lambda: cupy.histogram(on_cupy, cupy_edges)[0]),
        ],
        (counts_between(ordered, edges),),
    )


def weighted_trial(bins: int, spread: str) -> Trial:
    x, weights = samples(LARGE_N, spread), samples(LARGE_N, seed=2)
    on_cupy, cupy_weights = cupy.from_dlpack(x), cupy.from_dlpack(weights)
    ordered, order = x.sort()
    lengths = counts_between(ordered, even_edges(bins))
    return Trial(
        [
            ("torch", lambda: (x * bins).int().bincount(weights, bins)),
            ("cupy", lambda: cupy.histogram(on_cupy, bins, (0, 1), weights=cupy_weights)[0]),
        ],
        (torch.segment_reduce(weights[order], "sum", lengths=lengths, initial=0),),
        1e-10,
    )


def joint_trial(spread: str) -> Trial:
    x, y = samples(LARGE_N, spread), samples(LARGE_N, spread, seed=2)
    cells = JOINT_BINS**2

    def cell() -> torch.Tensor:
        return torch.add((x * JOINT_BINS).int(), (y * JOINT_BINS).int(), alpha=JOINT_BINS)

    right = counts_between(cell().double().sort().values, even_edges(cells, 0, cells))
    return Trial([("torch", lambda: cell().histc(cells, 0, cells))], (right,))


def rows() -> Rows:
    for spread in ("equal", "normal", "uniform"):
        for bins in (16, 256, 4096, 32768, 1 << 16, 1 << 18, 1 << 20, 1 << 22, 1 << 24):
            slow = spread != "uniform" and bins <= 32768
            yield Row(f"hist.{size_name(bins)}.{spread}", partial(even_trial, bins, spread), slow)
    for name in ("given", "log"):
        for bins in (256, 4096):
            yield Row(f"hist.{name}.{bins}", partial(stored_edges_trial, bins, name == "log"))
    yield Row("hist.auto.256", auto_range_trial)
    yield Row("hist.256.f32", partial(narrow_trial, torch.float32, 256, 1))
    yield Row("hist.256.i32", partial(narrow_trial, torch.int32, 256, 1 << 20))
    for bins in (256, 1 << 20):
        yield Row(f"bincount.{size_name(bins)}", partial(narrow_trial, torch.int32, bins, bins))
    for spread in ("uniform", "equal"):
        slow = spread == "equal"
        for bins in (256, 4096, 1 << 20):
            yield Row(
                f"weighted.{size_name(bins)}.{spread}", partial(weighted_trial, bins, spread), slow
            )
        yield Row(f"joint.128x128.{spread}", partial(joint_trial, spread), slow)
