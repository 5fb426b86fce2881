"""Proximal policy optimisation (Schulman et al., 2017), with a critic that sees every hand."""

from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp

from hokmjax.core import bits
from hokmjax.core.arrays import Array
from hokmjax.network import forward
from hokmjax.network.forward import Layers
from hokmjax.training.experience import Decision, Experience

CLIP = 0.2
ADVANTAGE_SCALE = 4.0  # brings advantages to about unit size
BELIEF_WEIGHT = 0.3
STYLE_WEIGHT = 0.03
PARTS = ("entropy", "belief_loss", "style_loss", "value_loss", "clipped")


class Targets(NamedTuple):
    """For the team that made each decision."""

    value: Array
    win: Array


def lambda_returns(experience: Experience, trace_decay: float) -> Targets:
    """Blends each hand's result with the critic's later opinions, from the last move backwards."""
    made, sign, decisions = experience.made, experience.sign, experience.decisions
    opinions = jnp.stack([decisions.value, 2 * decisions.win - 1]).reshape(2, *made.shape) * sign

    def earlier(later: jax.Array, step: tuple) -> tuple[jax.Array, jax.Array]:
        made, opinion = step
        return jnp.where(made, opinion + trace_decay * (later - opinion), later), later

    result = jnp.stack([experience.reward, jnp.sign(experience.reward)])
    _, returns = jax.lax.scan(earlier, result, (made, opinions.swapaxes(0, 1)), reverse=True)
    value, win = (returns.swapaxes(0, 1) * sign).reshape(2, -1)
    return Targets(value, (win + 1) / 2)


def _cross_entropy(odds: Array, target: Array) -> Array:
    return jax.nn.softplus(odds) - target * odds


def ppo_losses(
    policy: Layers, critic: Layers, decision: Decision, targets: Targets, entropy_weight: Array
) -> tuple[Array, dict[str, Array]]:
    """Each decision's loss, and its parts."""
    chex.assert_equal_shape([decision.slot, *targets])
    hidden = forward.trunk(policy, decision.inputs)
    scores = forward.slot_scores(policy, hidden, decision.inputs, decision.options)
    log_chances = jax.nn.log_softmax(scores.reshape(len(scores), -1))
    entropy = -(jnp.exp(log_chances) * log_chances).sum(axis=-1)
    chosen = decision.slot[:, None] == jnp.arange(log_chances.shape[-1])
    ratio = jnp.exp(jnp.where(chosen, log_chances, 0).sum(axis=-1) - decision.log_chance)
    advantage = (targets.value - decision.value) * ADVANTAGE_SCALE
    gain = jnp.minimum(ratio * advantage, jnp.clip(ratio, 1 - CLIP, 1 + CLIP) * advantage)

    holders, styles = forward.belief_logits(policy, hidden)
    truth = bits.unpack(decision.hidden.planes[..., 1:4])
    missed = -jnp.where(truth, jax.nn.log_softmax(holders, axis=-2), 0).sum(axis=(1, 2, 3))
    belief = missed / jnp.maximum(truth.sum(axis=(1, 2, 3)), 1)
    style = _cross_entropy(styles, decision.hidden.context[:, -3:]).mean(axis=-1)

    value, odds = forward.judge(critic, decision.hidden)
    error = (value - targets.value) ** 2
    loss = -gain - entropy_weight * entropy + BELIEF_WEIGHT * belief + STYLE_WEIGHT * style
    clipped = (jnp.abs(ratio - 1) > CLIP).astype(jnp.float32)
    parts = dict(zip(PARTS, (entropy, belief, style, error, clipped), strict=True))
    return loss + error + 0.5 * _cross_entropy(odds, targets.win), parts
