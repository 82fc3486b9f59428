"""Compare svmimpute's best guesses with other imputers', and print the results as Markdown."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from ..tables import add_data_option, machine
from . import checks, skewed, special
from .contest import CONTENDERS, PLAIN_STRATEGIES, Ledger, Suite, hold, ours, plot
from .peers import PEERS
from .protocol import FULL, SMALL, SMALL_ROWS, Case

EFFORTS = ("svmimpute-fast", "svmimpute", "svmimpute-thorough")
FORESTS = ("svmimpute", "lightgbm", "missforest")
STRATEGIES = ("svmimpute", "conditional", *PLAIN_STRATEGIES)
SUITES = {
    "mcar": Suite("Small tables, MCAR", SMALL, (*EFFORTS, *PEERS), "mcar", SMALL_ROWS),
    "mar": Suite("Small tables, MAR", SMALL, FORESTS, "mar", SMALL_ROWS),
    "mnar": Suite("Small tables, MNAR", SMALL, FORESTS, "mnar", SMALL_ROWS),
    "full": Suite("Full tables, MCAR", FULL, ("svmimpute", "lightgbm", "lightgbm-early")),
    "usps": Suite(
        "A wide table, MCAR", ("usps",), ("svmimpute", "lightgbm", "knn"), rows=SMALL_ROWS
    ),
    "strategies": Suite("Strategies, MCAR", SMALL, STRATEGIES, "mcar", SMALL_ROWS),
    "strategies-mar": Suite("Strategies, MAR", SMALL, STRATEGIES, "mar", SMALL_ROWS),
}
CHECKS = {
    "ablations": lambda a: checks.ablations(a.tables or SMALL, a.masks, a.data),
    "census": lambda a: checks.census(a.data),
    "noise": lambda a: checks.noise(a.masks),
    "published": lambda a: special.published(a.masks, a.data),
    "skewed": lambda a: skewed.skewed(20 * a.masks),
    "tiny": lambda a: special.tiny(a.tables or special.TINY, a.data),
    "scaling": lambda a: checks.scaling(a.rows or (30_000, 300_000, 1_000_000), 8, 1),
    "memory": lambda a: checks.scaling(a.rows or (1_000_000,), 20, -1),
}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.compare.guesses", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="+", choices=[*SUITES, *CHECKS, "all"], help="what to run")
    add_data_option(parser)
    add("--tables", nargs="+", metavar="NAME", help="these tables instead of a suite's own")
    add("--contenders", nargs="+", choices=list(CONTENDERS), help="these instead of a suite's own")
    add("--masks", type=int, default=3, help="sets of hidden cells for each table (default: 3)")
    add("--rows", nargs="+", type=int, metavar="N", help="the lengths for scaling and memory")
    add("--results", type=Path, metavar="FILE", help="keep every score and time in this JSON file")
    add("--reuse", nargs="+", default=[], metavar="CONTENDER", help="take theirs from --results")
    add("--plot", type=Path, metavar="FILE", help="draw the mcar suite's error against time")
    return parser.parse_args()


def main() -> None:
    args = parse()
    ledger = Ledger(args.results, args.reuse)
    table = np.random.default_rng(0).normal(size=(100, 3)).cumsum(axis=1)
    ours(Case(table, (0, 0, 0), np.eye(100, 3, dtype=bool)))  # so that no import is timed
    print(machine())
    if args.reuse:
        print(f"From an earlier run: {', '.join(args.reuse)}")
    for name in [*SUITES, *CHECKS] if "all" in args.suites else args.suites:
        if name in CHECKS:
            print(f"\n### {name.capitalize()}\n\n{CHECKS[name](args)}", flush=True)
            continue
        suite = SUITES[name]
        suite = replace(
            suite,
            tables=args.tables or suite.tables,
            contenders=args.contenders or suite.contenders,
        )
        with threadpool_limits(1):
            standings = hold(suite, args.masks, args.data, ledger)
        print(f"\n### {suite.title}\n\n{standings}", flush=True)
        if args.plot and name == "mcar":
            plot(standings, args.plot)


if __name__ == "__main__":
    main()
