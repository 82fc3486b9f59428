"""svmcore on long fits: the share that stays on one thread, and half a million rows."""

import argparse
import time
from dataclasses import replace
from unittest import mock

import numpy as np

import svmcore
from svmcore import _native

from . import solver_trial
from .solver_cases import Case, from_table, synthetic, twonorm
from .tables import markdown


def _timed_fit(case: Case, threads: int) -> tuple[float, float]:
    """A fit's seconds, and the CPU seconds that its first thread spent outside shared work."""
    make_team, teams = _native.Team, []

    def noted(*arguments: object) -> _native.Team:
        teams.append(make_team(*arguments))
        return teams[-1]

    svm = getattr(svmcore, case.model)(**case.parameters, n_jobs=threads)
    with mock.patch.object(_native, "Team", noted):
        start, own = time.perf_counter(), time.thread_time()
        svm.fit(case.X, case.y)
    shared = sum(team.shared_seconds for team in teams)
    return time.perf_counter() - start, time.thread_time() - own - shared


def threads(args: argparse.Namespace) -> str:
    """Two threads against one, and the time that no further thread could shorten."""
    rows = []
    for case in (
        from_table("adult", args.data, 50_000),
        synthetic("SVR", 20_000, 30),
        synthetic("SVC", 60_000, 10),
        twonorm(200_000),
        synthetic("SVC", 16_000, 100),
        synthetic("NuSVC", 60_000, 10),
        synthetic("NuSVR", 40_000, 10),
        replace(from_table("bike_hour", args.data), C=10),
    ):
        # By turns, so that a slow spell of the machine falls on both.
        turns = [(_timed_fit(case, 1), _timed_fit(case, 2)) for _ in range(2)]
        (one, whole), (two, serial) = np.min(turns, axis=0)
        times = (f"{one:.3g}", f"{two:.3g}", f"{one / two:.2f}", f"{whole:.3g}", f"{serial:.3f}")
        rows.append([case.label, *times, f"{serial / whole:.1%}"])
    header = ["Fit", "One thread, s", "Two, s", "Ratio", "CPU s", "Serial CPU s", "Serial share"]
    return markdown(header, rows)


def large(args: argparse.Namespace) -> str:
    """500,000 rows on one thread, with a cache of 1,000 MB and up to `--time-limit`."""
    case, rows = twonorm(500_000), []
    for name in (name for name in args.contenders if name in ("intelex32", "svmcore")):
        try:
            t = solver_trial.run(name, case, budget=0, time_limit=args.time_limit)
        except solver_trial.Unfinished as stopped:
            rows.append([name, f"over {args.time_limit:g}", f"{stopped.memory:.0f}", "", ""])
            continue
        found = (f"{len(t.model.support):,}", f"{case.test_error(t.predicted):.4f}")
        rows.append([name, f"{t.fit:.3g}", f"{t.memory:.0f}", *found])
    return markdown([case.label, "Fit, CPU s", "Peak MB", "Support vectors", "Test error"], rows)
