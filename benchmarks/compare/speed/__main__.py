"""Time the imputer beside LightGBM and an earlier release, and print the results as Markdown."""

import argparse
import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from subprocess import PIPE, Popen

import numpy as np

from ..guesses.protocol import FULL, SMALL, SMALL_ROWS
from ..tables import add_data_option, machine, markdown

DRAWN = ("abalone", "concrete", "credit_g", "magic")


class Worker:
    """A process that runs workloads under one release."""

    def __init__(self, python: str | None, data: str | None) -> None:
        environment = os.environ | ({"SVMIMPUTE_DATA": data} if data else {})
        if python:
            environment["PYTHONPATH"] = str(Path(__file__).parents[3])
        command = [python or sys.executable, "-m", f"{__package__}.workloads"]
        self.process = Popen(command, stdin=PIPE, stdout=PIPE, env=environment, text=True)

    def __call__(self, *request: object) -> dict[str, float]:
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())


@contextmanager
def releases(args: argparse.Namespace) -> Iterator[dict[str, Worker]]:
    """Fresh processes for this release and the earlier one, which then take turns."""
    pythons = {"svmimpute": None} | ({"earlier release": args.against} if args.against else {})
    with ExitStack() as stack:
        workers = {name: Worker(python, args.data) for name, python in pythons.items()}
        for worker in workers.values():
            stack.enter_context(worker.process)
        yield workers


def tables(args: argparse.Namespace, kind: str, names: Sequence[str], rows: int | None) -> str:
    """Each contender's seconds over svmimpute's on one thread: in total, and table by table."""
    with releases(args) as workers:
        contenders = {name: (worker, kind) for name, worker in workers.items()}
        if kind == "guess" and not args.no_peer:
            contenders["LightGBM"] = workers["svmimpute"], "lightgbm"
        runs = {(name, n_jobs): [] for name in contenders for n_jobs in args.threads}
        for table in args.tables or names:
            for mask in range(args.masks):
                for (name, n_jobs), found in runs.items():
                    worker, workload = contenders[name]
                    found.append(worker(workload, table, rows, mask, n_jobs))
    seconds = {key: np.array([run["seconds"] for run in found]) for key, found in runs.items()}
    ours, lines = next(iter(seconds.values())), []
    for key, own in seconds.items():
        score = np.mean([run.get("score", np.nan) for run in runs[key]])
        ratios = own.sum() / ours.sum(), np.exp(np.log(own / ours).mean())
        figures = [f"{own.sum() / args.masks:.1f}", *(f"{ratio:.2f}" for ratio in ratios)]
        lines.append([*key, f"{score:.4f}".replace("nan", ""), *figures])
    header = ["", "Threads", "Score", "Seconds", "Over the first row", "The same, geometric mean"]
    return markdown(header, lines)


def each(args: argparse.Namespace, *requests: tuple) -> str:
    """Each request in a process of its own, so that the peak of memory is its own."""
    lines = []
    for request in requests:
        with releases(args) as workers:
            for name, worker in workers.items():
                found = worker(*request)
                figures = (f"{found[k]:.4g}" if k in found else "" for k in FIGURES)
                lines.append([" ".join(map(str, request)), name, *figures])
    return markdown(["Workload", "", "Seconds", "MB", "Score"], lines, labels=2)


FIGURES = ("seconds", "MB", "score")
SUITES = {
    "small": lambda a: tables(a, "guess", SMALL, SMALL_ROWS),
    "full": lambda a: tables(a, "guess", FULL, None),
    "draw": lambda a: tables(a, "draw", DRAWN, 1500),
    "questionnaire": lambda a: each(a, *(("questionnaire", n) for n in a.sizes or (12, 100))),
    "wide": lambda a: each(a, *(("one_hole", n) for n in a.sizes or (2000, 20_000))),
    "long": lambda a: each(a, *(("long", n, a.threads[-1]) for n in a.sizes or (1_000_000,))),
    "row": lambda a: each(a, ("one_row",)),
    "size": lambda a: each(a, ("model_size",)),
    "later": lambda a: each(a, ("later_holes", False), ("later_holes", True)),
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.compare.speed", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="+", choices=list(SUITES), help="what to run")
    add_data_option(parser)
    add("--against", metavar="PYTHON", help="a Python that has an earlier release installed")
    add("--threads", nargs="+", type=int, default=[1, 2], metavar="N", help="(default: 1 2)")
    add("--tables", nargs="+", metavar="NAME", help="these tables instead of a suite's own")
    add("--sizes", nargs="+", type=int, metavar="N", help="these numbers of columns or rows")
    add("--masks", type=int, default=1, help="sets of hidden cells for each table (default: 1)")
    add("--no-peer", action="store_true", help="leave LightGBM out")
    args = parser.parse_args()
    print(machine())
    for name in args.suites:
        print(f"\n### {name}\n\n{SUITES[name](args)}", flush=True)


if __name__ == "__main__":
    main()
