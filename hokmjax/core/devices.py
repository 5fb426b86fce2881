"""Splitting compiled work among all devices, on this host and on others.

Every device is given the same inputs and ends with the whole result, so the code around these
functions is the same for any number of devices. Each works on its own share of the numbers
`0..count`, under `shard_map`, where loops may run for different lengths on different devices.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from hokmjax.core.arrays import Array, Tree

AXIS = "devices"


def _mesh() -> Mesh:
    return Mesh(np.array(jax.devices()), (AXIS,))


def replicate(tree: Tree) -> Tree:
    """A copy on every device."""
    if jax.device_count() == 1:
        return jax.device_put(tree)
    return jax.device_put(jax.device_get(tree), NamedSharding(_mesh(), PartitionSpec()))


def _on_each(work: Callable[[Array], Any], count: int, combine: Callable[[Any], Any]) -> Any:
    devices = jax.device_count()
    if devices == 1:
        return work(jnp.arange(count))
    share = -(-count // devices)

    def on_device() -> Any:
        return combine(work(jax.lax.axis_index(AXIS) * share + jnp.arange(share)))

    whole = PartitionSpec()
    return jax.shard_map(on_device, mesh=_mesh(), in_specs=(), out_specs=whole, check_vma=False)()


def gathered(work: Callable[[Array], Tree], count: int, axis: int = 0) -> Tree:
    """`work(arange(count))`, where each number has its own entry along `axis` of every result."""

    def gather(part: Array) -> Array:
        whole = jax.lax.all_gather(part, AXIS, axis=axis, tiled=True)
        return jax.lax.slice_in_dim(whole, 0, count, axis=axis)

    def combine(parts: Tree) -> Tree:
        return jax.tree.map(gather, parts)

    return _on_each(lambda numbers: work(jnp.minimum(numbers, count - 1)), count, combine)


def summed(work: Callable[[Array, Array], Tree], count: int) -> Tree:
    """The total of `work(numbers, real)` over all shares. What is not `real` must add nothing."""

    def on_share(numbers: Array) -> Tree:
        return work(jnp.minimum(numbers, count - 1), numbers < count)

    return _on_each(on_share, count, lambda part: jax.lax.psum(part, AXIS))
