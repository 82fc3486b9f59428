"""Whether the chains agree."""

import numpy as np

from .._types import Floats


def r_hat(trace: Floats) -> float:
    """Gelman and Rubin's ratio for a trace of chains by sweeps, less its first sweeps.

    NaN where there are too few chains or sweeps to tell.
    """
    trace = trace[:, max(1, trace.shape[1] // 4) :]
    if min(trace.shape) < 2:
        return np.nan
    if (trace == trace[0, 0]).all():
        return 1.0
    trace = trace / np.abs(trace).max()
    within, between = trace.var(axis=1, ddof=1).mean(), trace.mean(axis=1).var(ddof=1)
    return float(np.sqrt(1 - 1 / trace.shape[1] + between / within)) if within else np.inf
