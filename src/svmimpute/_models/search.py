"""The search for C and γ: a walk on a grid, one parameter at a time, judged on held-out rows."""

from collections.abc import Callable
from dataclasses import replace

from .machines import Recipe

_C_STEP, _GAMMA_STEP = 3.0, 2.0  # the loss is flat near its best, so finer steps only add fits
_LEAST_GAIN = 0.002  # a smaller one is noise, and a larger C is slower to fit
_LEAST_ROWS_WORTH = 0.7  # the same for a small hold-out, in mean losses of one row


def search(
    loss: Callable[[Recipe], float],
    start: Recipe,
    free_C: bool,
    free_gamma: bool,
    most_fits: int,
    n_held: int,
) -> Recipe:
    """The best recipe found in so many calls of `loss`. C goes first, as it keeps the kernel."""

    def at(place: tuple[int, int]) -> Recipe:
        kernel = replace(start.kernel, gamma=start.kernel.gamma * _GAMMA_STEP ** place[1])
        return replace(start, kernel=kernel, C=start.C * _C_STEP ** place[0])

    best, least_gain = (0, 0), max(_LEAST_GAIN, _LEAST_ROWS_WORTH / n_held)
    losses = {best: loss(start)}
    directions = [(1, 0)] * free_C + [(0, 1)] * free_gamma
    for along_C, along_gamma in directions * 2:
        for sign in (1, -1):
            while len(losses) < most_fits:
                place = (best[0] + sign * along_C, best[1] + sign * along_gamma)
                if place in losses:
                    break
                losses[place] = loss(at(place))
                if not losses[place] < (1 - least_gain) * losses[best]:
                    break
                best = place
    return at(best)
