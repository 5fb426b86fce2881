"""The exact one-sided sign test, as a table, so that no p-value is ever rounded or underflows."""

import functools
from fractions import Fraction

import numpy as np


@functools.lru_cache(maxsize=32)
def wins_needed(most: int, p: float) -> np.ndarray:
    """For 0..`most` fair tosses, the fewest heads whose chance, or that of more, is at most `p`.

    An entry above its own index means that no count is enough.
    """
    level = Fraction(p)
    needed = np.empty(most + 1, np.int32)
    # Of the 2**tosses outcomes, `tail` have at least `wins` heads and `edge` have just one fewer.
    wins, tail, edge = 1, 0, 1
    for tosses in range(most + 1):
        if tail * level.denominator > level.numerator << tosses:
            edge = edge * (tosses - wins + 1) // wins
            wins, tail = wins + 1, tail - edge
        needed[tosses] = wins
        tail, edge = 2 * tail + edge, edge * (tosses + 1) // (tosses + 2 - wins)
    return needed
