"""Minimum, location, sum, histogram and scan, for each type, size and alignment."""

from collections.abc import Callable
from functools import partial
from itertools import product

import reduce_rows
import scan_rows
from measure import Row, Rows, Trial, cupy, keys, torch

TYPES = {"f64": torch.float64, "f32": torch.float32, "i64": torch.int64, "i32": torch.int32}
BINS = 256
INTEGER_TOP = 1 << 20


def histogram_trial(dtype: torch.dtype, n: int, skipped: int) -> Trial:
    """The samples are multiples of a power of two, so that no rounding moves one between bins."""
    key = keys(n + skipped, INTEGER_TOP)
    top = 1 if dtype.is_floating_point else INTEGER_TOP
    x = key.to(dtype).div_(INTEGER_TOP) if dtype.is_floating_point else key.to(dtype)
    x, on_cupy = x[skipped:], cupy.from_dlpack(x)[skipped:]
    return Trial(
        [
            ("torch", lambda: x.histc(BINS, 0, top)),
            ("cupy", lambda: cupy.histogram(on_cupy, BINS, (0, top))[0]),
        ],
        ((key[skipped:] // (INTEGER_TOP // BINS)).bincount(minlength=BINS),),
    )


def rows() -> Rows:
    works: dict[str, Callable[..., Trial]] = {
        op: partial(reduce_rows.whole_trial, op) for op in ("min", "minloc", "sum")
    }
    works |= {"hist": histogram_trial, "scan": scan_rows.whole_trial}
    for work, name, skipped, power in product(works, TYPES, (0, 1), range(10, 31, 2)):
        yield Row(
            f"{work}.{name}.{'unaligned' if skipped else 'aligned'}.2^{power}",
            partial(works[work], TYPES[name], n=1 << power, skipped=skipped),
        )
