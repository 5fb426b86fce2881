"""What every kind of training step is made of."""

from collections.abc import Callable
from typing import Any, TypeAlias

import chex
import jax
import jax.numpy as jnp
import optax
from flax import nnx

from hokmjax.core import devices
from hokmjax.core.arrays import Array
from hokmjax.training.settings import Learning

WARM_UP = 5  # steps

# (parameters, the numbers of some rows) -> each row's loss, and its metrics
Losses: TypeAlias = Callable[[Any, Array], tuple[Array, dict[str, Array]]]


def rate_at(config: Learning, step: Array) -> Array:
    """A short warm-up, then a straight line down to zero."""
    return config.learning_rate * jnp.minimum((step + 1) / WARM_UP, 1 - step / config.steps)


def _make_optimizer(name: str, weight_decay: float) -> optax.GradientTransformation:
    """Steps of unit rate: `descend` scales them, so that schedules follow a run's own steps."""
    if name == "adam":
        rule = optax.adamw(1.0, b2=0.99, weight_decay=weight_decay)
    else:  # with updates of the same size as Adam's, so that one rate suits both
        rule = optax.contrib.muon(1.0, beta=0.9, weight_decay=weight_decay, consistent_rms=0.2)
    return optax.chain(optax.clip_by_global_norm(1.0), rule)


def prepare(
    config: Learning, **models: nnx.Module
) -> tuple[nnx.GraphDef, optax.GradientTransformation, dict[str, Any]]:
    """The models' structure, their optimiser, and the state that a run starts from."""
    graph, variables = nnx.split(nnx.Dict(models))
    params = nnx.to_pure_dict(variables)
    optimizer = _make_optimizer(config.optimizer, config.weight_decay)
    return graph, optimizer, {"params": params, "optimizer": optimizer.init(params)}


def compiled_once(step: Callable[..., Any]) -> Any:
    """Compiles a training step, and fails if a change of shape or type would compile it again."""
    chex.clear_trace_counter()  # it goes by address, which an earlier run's step may have had
    return devices.on_all(chex.assert_max_traces(step, n=1))


def mean_gradient(losses: Losses, params: Any, rows: Array) -> tuple[Any, dict[str, Array]]:
    """The gradient of the rows' mean loss, and their mean metrics, with a share on each device."""

    def of_share(places: Array, real: Array) -> tuple[Any, dict[str, Array]]:
        def share_of_mean(params: Any) -> tuple[Array, dict[str, Array]]:
            return jax.tree.map(
                lambda each: (each * real).sum() / len(rows), losses(params, rows[places])
            )

        return jax.grad(share_of_mean, has_aux=True)(params)

    return devices.summed(of_share, len(rows))


def descend(
    optimizer: optax.GradientTransformation, params: Any, state: Any, grads: Any, rate: Any
) -> tuple[Any, Any]:
    updates, state = optimizer.update(grads, state, params)
    return jax.tree.map(lambda p, u: p + rate * u, params, updates), state
