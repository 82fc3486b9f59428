"""svmcore against scikit-learn and scikit-learn-intelex, and against itself.

python -m benchmarks.compare.solver --data FOLDER
python -m benchmarks.compare.solver protocol --cases adult usps --contenders intelex32 svmcore
"""

import argparse
import os
from functools import partial
from importlib.util import find_spec
from statistics import geometric_mean

import numpy as np
import sklearn.svm
from threadpoolctl import threadpool_info, threadpool_limits

import svmcore

from . import solver_choice, solver_inputs, solver_scale, solver_trial
from .solver_cases import OTHERS, PROTOCOL, from_table, kkt_gaps, synthetic
from .solver_trial import CONTENDERS, best_seconds, fit_seconds, start_process
from .tables import add_data_option, machine, markdown


def against_peers(names: dict, args: argparse.Namespace) -> str:
    """Fit and predict seconds, then what each contender reached and the memory that it took."""
    peers = [name for name in args.contenders if name != "svmcore"]
    unit = "CPU s" if args.threads == 1 else "seconds"
    rated = bool(peers) and "svmcore" in args.contenders
    cases, trials, quality = [], [], []
    for name in _chosen(names, args):
        case = from_table(name, args.data)
        trial = {each: solver_trial.run(each, case, args.threads) for each in args.contenders}
        gaps = kkt_gaps(case, [t.model for t in trial.values()])
        cases.append(case.label)
        trials.append(trial)
        cells = [
            f"{1000 * gap:.2f} / {case.test_error(t.predicted):.4f} / {t.memory:.0f}"
            for t, gap in zip(trial.values(), gaps, strict=True)
        ]
        quality.append([name, *cells])
    if not cases:
        return "None of the chosen cases is in this suite."

    tables = []
    for phase in ("fit", "predict"):
        seconds = [{name: getattr(t, phase) for name, t in trial.items()} for trial in trials]
        header = [f"{phase.capitalize()}, {unit}", *args.contenders]
        rows = [[c, *(f"{t:.3g}" for t in s.values())] for c, s in zip(cases, seconds, strict=True)]
        if rated:
            ratios = [min(s[peer] for peer in peers) / s["svmcore"] for s in seconds]
            rows.append(["geometric mean", *[""] * len(args.contenders)])
            header.append("Fastest peer ÷ svmcore")
            for row, ratio in zip(rows, [*ratios, geometric_mean(ratios)], strict=True):
                row.append(f"{ratio:.1f}")
        tables.append(markdown(header, rows))
    tables.append(markdown(["KKT gap × 1000 / test error / peak MB", *args.contenders], quality))
    return "\n\n".join(tables)


def against_earlier(args: argparse.Namespace) -> str:
    """The protocol's fits on one thread, against those of another release."""
    if not args.earlier:
        return "Name a folder that holds another release with --earlier."
    rows, ratios = [], []
    with start_process(args.earlier) as earlier, start_process() as present:
        for name in _chosen(PROTOCOL, args):
            case, turns = from_table(name, args.data), []
            # Fit by fit, since a shared machine's speed changes within a second.
            while len(turns) < 4 or np.sum(turns) < 1.5:
                turns.append([p.submit(fit_seconds, case).result() for p in (earlier, present)])
            before, now = np.min(turns, axis=0)
            ratios.append(before / now)
            rows.append([name, f"{before:.3g}", f"{now:.3g}", f"{before / now:.2f}"])
    rows.append(["geometric mean", "", "", f"{geometric_mean(ratios):.2f}"])
    return markdown(["Fit, CPU seconds", "Earlier", "Now", "Ratio"], rows)


def small(args: argparse.Namespace) -> str:
    """Calls so short that the Python around the solver is most of their time."""
    rows = []
    for name in ("magic", "satimage", "letter", "abalone"):
        case = from_table(name, args.data)
        X, y = case.X[:100], case.y[:100]
        svms = [getattr(module, case.model)(**case.parameters) for module in (sklearn.svm, svmcore)]
        for label, calls in (
            ("fit 100 rows", [partial(svm.fit, X, y) for svm in svms]),
            ("predict one row", [partial(svm.predict, case.X_new[:1]) for svm in svms]),
        ):
            theirs, ours = (1e6 * best_seconds(call, 0.3) for call in calls)
            times = (f"{theirs:.0f}", f"{ours:.0f}", f"{theirs / ours:.1f}")
            model = f"SVC, {len(np.unique(y))} classes" if case.model == "SVC" else "SVR"
            rows.append([f"{name}, {model}, {label}", *times])
    return markdown(["Microseconds", "sklearn", "svmcore", "Ratio"], rows)


def memory(args: argparse.Namespace) -> str:
    """A kernel matrix of 3.6 GB in float32, fitted with a small cache and with a large one."""
    case = synthetic("SVR", 30_000, 100)
    trials = {
        size: solver_trial.run("svmcore", case, budget=0, cache_size=size) for size in (50, 4000)
    }
    rows = [
        [size, f"{t.memory:.0f}", f"{t.fit:.3g}", f"{case.test_error(t.predicted):.4f}"]
        for size, t in trials.items()
    ]
    difference = np.abs(trials[50].predicted - trials[4000].predicted).max()
    table = markdown(["`cache_size`", "Peak MB", "Fit, CPU s", "Test error"], rows)
    return f"{case.label}\n\n{table}\n\nPredictions differ by at most {difference:.1e}."


def cache(args: argparse.Namespace) -> str:
    """What the row cache gains on wide data."""
    case = from_table("usps", args.data)
    rows = []
    for size in (0.01, 10, 1000):
        t = solver_trial.run("svmcore", case, cache_size=size)
        rows.append(
            [size, f"{t.fit:.3g}", f"{t.cache_hits:,}", f"{t.cache_misses:,}", f"{t.memory:.0f}"]
        )
    return markdown(["usps, `cache_size`", "Fit, CPU s", "Hits", "Misses", "Peak MB"], rows)


def tiles(args: argparse.Namespace) -> str:
    """A whole RBF prediction against the bare float32 matrix product of its shape, one thread."""
    if "OPENBLAS_CORETYPE" in os.environ:
        raise SystemExit("Unset OPENBLAS_CORETYPE, so that BLAS runs at this CPU's full rate.")
    rng, n, rows = np.random.default_rng(0), 4000, []
    for width in (16, 64, 256, 1024):
        X, vectors = rng.normal(size=(2, n, width))
        kernel = svmcore.Kernel("rbf", gamma=1 / width)
        function = svmcore.DecisionFunction(kernel, vectors, rng.normal(size=n) / n, 0.0)
        product = partial(
            np.matmul, X.astype("f"), vectors.T.astype("f"), out=np.zeros((n, n), dtype="f")
        )
        with threadpool_limits(1):
            calls = (product, partial(function, X, n_jobs=1))
            blas, ours = (2e-9 * n * n * width / best_seconds(call, 1) for call in calls)
        rows.append([width, f"{blas:.0f}", f"{ours:.0f}", f"{ours / blas:.0%}"])
    pool = next((pool for pool in threadpool_info() if pool["user_api"] == "blas"), {})
    library = f"{pool.get('internal_api', 'BLAS')} ({pool.get('architecture', 'default')})"
    return markdown(["Features", f"{library}, GFLOP/s", "svmcore, GFLOP/s", "Share"], rows)


SUITES = {
    "protocol": partial(against_peers, PROTOCOL),
    "others": partial(against_peers, OTHERS),
    "inputs": solver_inputs.other_inputs,
    "nu": solver_inputs.nu_estimators,
    "probabilities": solver_inputs.probabilities,
    "earlier": against_earlier,
    "threads": solver_scale.threads,
    "large": solver_scale.large,
    "small": small,
    "memory": memory,
    "cache": cache,
    "tiles": tiles,
    "solvers": lambda args: solver_choice.compare(args.data),
}


def _chosen(names: dict, args: argparse.Namespace) -> list[str]:
    return [name for name in names if not args.cases or name in args.cases]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    installed = [
        name for name, (module, _) in CONTENDERS.items() if find_spec(module.split(".")[0])
    ]
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)} (default: all)")
    parser.add_argument("--cases", nargs="+", choices=[*PROTOCOL, *OTHERS], metavar="TABLE")
    parser.add_argument("--contenders", nargs="+", choices=installed, default=installed)
    parser.add_argument("--earlier", metavar="FOLDER", help="made by pip install --target")
    parser.add_argument("--threads", type=int, default=1, help="against the peers; 1 is CPU time")
    parser.add_argument("--time-limit", type=float, default=600, metavar="CPU_SECONDS")
    add_data_option(parser)
    args = parser.parse_args()
    if unknown := [name for name in args.suites if name not in SUITES]:
        parser.error(f"no suite is called {unknown[0]}; choose from {', '.join(SUITES)}")
    print(machine())
    for name in args.suites or SUITES:
        print(f"\n## {name}\n\n{SUITES[name](args)}", flush=True)


if __name__ == "__main__":
    main()
