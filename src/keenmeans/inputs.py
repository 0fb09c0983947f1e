"""Turning what users pass into the one form that the engine takes."""

from numbers import Integral
from typing import Any

import numpy as np

from keenmeans.algorithms.settings import check_count
from keenmeans.arrays import Array, Doubles
from keenmeans.points.dense.points import DensePoints
from keenmeans.points.memory import MemoryPoints
from keenmeans.simd.threads import default_threads, spread

METRICS = ("euclidean", "cosine")
MOST_ROWS = 2**31 - 2**13  # kernels number rows and columns in int32, and pad them
_ALWAYS_KEPT = frozenset(map(np.dtype, ["f8", "f4", "f2", "u1", "i1"]))
_KEPT_TYPES = [np.dtype(code) for code in "dfe" + np.typecodes["AllInteger"]]
_WORTH_COMPILING = 1 << 18  # a smaller array of another type is quicker to convert
_COPIED_AT_ONCE = 1 << 16

Seed = int | np.random.RandomState | None


def as_array(X: Any, estimator: Any = None) -> Any:
    """A NumPy array or a SciPy sparse matrix, from a table, a list or anything else that
    scikit-learn takes. Its values are checked later, by the engine."""
    if type(X) is np.ndarray and _is_matrix(X):
        return X
    from scipy.sparse import issparse  # these take a second, which a plain array is spared
    from sklearn.utils.validation import check_array

    if issparse(X) and _is_matrix(X):
        return X
    return check_array(
        X, True, dtype=_KEPT_TYPES, ensure_all_finite=False, estimator=estimator, input_name="X"
    )


def _is_matrix(values: Any) -> bool:
    return bool(values.ndim == 2 and all(values.shape) and values.dtype.kind in "fiub")


def check_shape(values: Any) -> None:
    if values.ndim != 2 or values.dtype.kind not in "fiub":
        raise ValueError(
            f"X must be a 2-D array of numbers, not {values.ndim}-D of {values.dtype}."
        )
    if not all(values.shape):
        raise ValueError(f"X is empty: its shape is {values.shape}.")


def check_size(values: Any) -> None:
    check_shape(values)
    if max(values.shape) > MOST_ROWS:
        raise ValueError(f"X has shape {values.shape}, and the limit each way is {MOST_ROWS:,}.")


def kernel_type(dtype: np.dtype[Any], size: int = _WORTH_COMPILING) -> np.dtype[Any]:
    """The type in which kernels take so many values of this one."""
    dtype = np.dtype(np.uint8) if dtype.kind == "b" else dtype.newbyteorder("=")
    kept = dtype in _ALWAYS_KEPT or (dtype.kind != "f" and size >= _WORTH_COMPILING)
    return dtype if kept else np.dtype(np.float64)


def as_matrix(values: Array, threads: int = 1, dtype: np.dtype[Any] | None = None) -> Array:
    """A C-ordered matrix of a type that kernels can load, copied only if it isn't one already."""
    check_size(values)
    values = values.view(np.uint8) if values.dtype == bool else values
    dtype = kernel_type(values.dtype, values.size) if dtype is None else dtype
    if values.dtype == dtype and values.flags.c_contiguous and values.flags.aligned:
        return values
    copy, rows = np.empty(values.shape, dtype), max(16, _COPIED_AT_ONCE // values.shape[1])

    def copy_span(_: int, start: int, stop: int) -> None:
        for first in range(start, stop, rows):  # in pieces, so that transposing stays in cache
            copy[first : first + rows] = values[first : first + rows]

    spread(copy_span, len(values), 4 * values.size, threads, rows)
    return copy


def as_csr(matrix: Any) -> Any:
    """CSR with ordered columns, and no zero or repeated entry. `matrix` is not changed."""
    check_size(matrix)
    dtype = np.float32 if matrix.dtype == np.float32 else np.float64
    # Widened first, since repeated entries may add up to more than their own type holds.
    given = (
        matrix if matrix.format == "csr" or matrix.dtype == dtype else matrix.astype(dtype)
    ).tocsr()
    parts = np.asarray(given.data, dtype), given.indices, given.indptr
    csr = type(given)(tuple(map(np.ascontiguousarray, parts)), given.shape)
    csr.check_format()  # a column out of range would be read from beyond the centres
    if not csr.has_canonical_format or not csr.data.all():
        csr = csr.copy()
        csr.sum_duplicates()
        csr.eliminate_zeros()
    return csr


def as_weights(weights: Any, rows: int, first: int = 0) -> Doubles | None:
    if weights is None:
        return None
    try:
        checked = np.asarray(weights, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold numbers: {error}") from None
    if checked.shape not in ((), (rows,)):
        raise ValueError(f"sample_weight has shape {checked.shape}, but X has {rows} rows.")
    checked = np.broadcast_to(checked, rows)
    good = np.isfinite(checked) & (checked >= 0)
    if not good.all():
        row = good.argmin()
        raise ValueError(
            "sample_weight must be finite and not negative, but "
            f"row {first + row} has {checked[row]}."
        )
    if not checked.any():
        raise ValueError("Every sample_weight is zero: at least one must be above zero.")
    return checked


def as_threads(n_threads: int | None) -> int:
    if n_threads is None or n_threads == -1:
        return default_threads()
    check_count("n_threads", n_threads)
    return int(n_threads)


def as_random(seed: Seed) -> np.random.RandomState:
    """None draws from NumPy's global generator, as in scikit-learn."""
    if isinstance(seed, np.random.RandomState):
        return seed
    if seed is None:
        return np.random.RandomState(np.random.randint(2**31))
    if not isinstance(seed, Integral):
        raise ValueError(f"random_state must be a whole number or a RandomState, not {seed!r}.")
    return np.random.RandomState(seed)


def check_metric(metric: str) -> bool:
    """Returns whether it is cosine."""
    if metric not in METRICS:
        raise ValueError(f"metric must be one of {', '.join(METRICS)}, not {metric!r}.")
    return metric == "cosine"


def as_points(
    values: Any, weights: Any = None, metric: str = "euclidean", n_threads: int | None = None
) -> MemoryPoints:
    """`values` is a NumPy array or a SciPy sparse matrix."""
    cosine, threads = check_metric(metric), as_threads(n_threads)
    kind: type[MemoryPoints]
    if isinstance(values, np.ndarray):
        kind, matrix = DensePoints, as_matrix(values, threads)
    else:
        from keenmeans.points.sparse.points import SparsePoints  # the command starts sooner without

        kind, matrix = SparsePoints, as_csr(values)
    return kind(matrix, as_weights(weights, matrix.shape[0]), cosine, threads)
