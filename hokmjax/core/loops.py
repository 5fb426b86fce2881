"""The seams between NumPy and JAX: loops, branches, indexed updates and packing."""

from collections.abc import Callable
from types import ModuleType
from typing import TypeAlias, TypeVar

import numpy as np

from hokmjax.core.arrays import Array, Tree, batch_of, leaves, namespace, tree_map

Output = TypeVar("Output")
Truth: TypeAlias = "Array | np.bool_"

NUMPY_WIDENING = 8  # NumPy pays per call, so it wants longer chunks than compiled code does
GPU_WIDENING = 256


def repeat(
    xp: ModuleType, times: "Array | int", body: Callable[[Array, Tree], Tree], carry: Tree
) -> Tree:
    """`lax.fori_loop` from zero."""
    if xp is np:
        for index in range(int(times)):
            carry = body(np.asarray(index, np.int32), carry)
        return carry
    from jax import lax

    return lax.fori_loop(0, times, body, carry)


def repeat_while(test: Callable[[Tree], Truth], body: Callable[[Tree], Tree], carry: Tree) -> Tree:
    """`lax.while_loop`."""
    if namespace(carry) is np:
        while test(carry):
            carry = body(carry)
        return carry
    from jax import lax

    return lax.while_loop(test, body, carry)


def scan(
    body: Callable[[Tree, Array], tuple[Tree, Output]],
    carry: Tree,
    inputs: Array,
    *,
    reverse: bool = False,
) -> tuple[Tree, Output]:
    """`lax.scan` over the first axis of one array."""
    if namespace(carry, inputs) is np:
        order = -1 if reverse else 1
        outputs = []
        for item in inputs[::order]:
            carry, output = body(carry, item)
            outputs.append(output)
        return carry, batch_of(outputs[::order])
    from jax import lax

    return lax.scan(body, carry, inputs, reverse=reverse)


def branch(condition: Truth, then: Callable[[], Tree], otherwise: Callable[[], Tree]) -> Tree:
    """`lax.cond`."""
    if namespace(condition) is np:
        return then() if condition else otherwise()
    from jax import lax

    return lax.cond(condition, then, otherwise)


def put(array: Array, index: Array, values: Array) -> Array:
    """`array[index] = values`, dropping indices past the end. NumPy's array is changed in place."""
    if isinstance(array, np.ndarray):
        array[index] = values
        return array
    return array.at[index].set(values, mode="drop")


def put_max(array: Array, index: Array, values: Array) -> Array:
    """As `put`, keeping the largest of the old value and all those sent to an index."""
    if isinstance(array, np.ndarray):
        np.maximum.at(array, index, values)
        return array
    return array.at[index].max(values, mode="drop")


def put_add(array: Array, index: Array, values: Array) -> Array:
    """As `put`, adding all the values sent to an index to the old one."""
    if isinstance(array, np.ndarray):
        np.add.at(array, index, values)
        return array
    return array.at[index].add(values, mode="drop")


def window(array: Array, start: Array, size: int) -> Array:
    """`array[start : start + size]`."""
    if isinstance(array, np.ndarray):
        return array[start : start + size]
    from jax import lax

    return lax.dynamic_slice_in_dim(array, start, size)


def put_window(array: Array, start: Array, values: Array) -> Array:
    """`array[start : start + len(values)] = values`. NumPy's array is changed in place."""
    if isinstance(array, np.ndarray):
        array[start : start + len(values)] = values
        return array
    from jax import lax

    return lax.dynamic_update_slice_in_dim(array, values, start, 0)


def lanes(xp: ModuleType, on_cpu: int) -> int:
    """A chunk size for this back end, from the size that keeps compiled code in a CPU's cache."""
    if xp is np:
        return on_cpu * NUMPY_WIDENING
    import jax

    return on_cpu if jax.default_backend() == "cpu" else on_cpu * GPU_WIDENING


def off_stride(function: Callable[[Tree], Output], batch: Tree) -> Output:
    """Applies an elementwise function, padding a flat batch whose length is a multiple of 512.

    Arrays of such a length all start in the same few sets of a CPU's first-level cache, and a
    kernel that reads dozens of them then runs at half speed.
    """
    xp, shape = namespace(batch), next(leaves(batch)).shape
    if xp is np or len(shape) != 1 or shape[0] % 512:
        return function(batch)
    # Either end will do for the padding. Given a fixed one, XLA would copy without vectors.
    start = (next(leaves(batch))[0].astype(xp.int32) & 1) * 32
    padded = tree_map(lambda a: put_window(xp.full(len(a) + 32, a[0]), start, a), batch)
    return tree_map(lambda a: window(a, start, shape[0]), function(padded))


def packed(
    counts: Array, size: int, body: Callable[[Array, Array, Tree], Tree], carry: Tree
) -> Tree:
    """Runs `counts[i]` jobs for each item `i`, packed densely into chunks of `size`.

    `body(item, nth, carry)` gets the item and job numbers of one chunk. The time taken follows the
    number of jobs, even under `jit`. There the last chunk is padded with `item == len(counts)`,
    which JAX clamps on reading and `put` drops on writing.
    """
    xp = namespace(counts, carry)
    counts = counts.astype(xp.int32)
    ends = xp.cumsum(counts, dtype=xp.int32)
    starts, total = ends - counts, ends[-1]

    def run_chunk(chunk: Array, carry: Tree) -> Tree:
        length = min(size, total - chunk * size) if xp is np else size
        job = chunk * size + xp.arange(length, dtype=xp.int32)
        item = xp.searchsorted(ends, job, side="right")
        return body(item, xp.where(job < total, job - starts[item], 0), carry)

    return repeat(xp, (total + size - 1) // size, run_chunk, carry)
