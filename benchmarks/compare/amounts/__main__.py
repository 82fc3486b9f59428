"""Measure the fills of tables with amounts and rules, and print the results as Markdown."""

import argparse

from threadpoolctl import threadpool_limits

from ..guesses.protocol import SMALL
from ..tables import add_data_option, machine
from . import inference, search
from .declared import retailers
from .scores import AMOUNTS, standings

SUITES = {
    "amounts": ("Amounts, MCAR", AMOUNTS, "mcar"),
    "amounts-mar": ("Amounts, MAR", AMOUNTS, "mar"),
    "small": ("Small tables, MCAR", SMALL, "mcar"),
    "small-mar": ("Small tables, MAR", SMALL, "mar"),
}
CHECKS = {
    "declared": lambda args: retailers(args.data, args.masks),
    "noise": lambda args: search.false_alarms(10 * args.repeats),
    "cost": lambda args: search.cost(args.data),
    "coverage": lambda args: inference.coverage(args.repeats, args.tables),
}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.compare.amounts", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="+", choices=[*SUITES, *CHECKS, "all"], help="what to run")
    add_data_option(parser)
    add("--tables", nargs="+", metavar="NAME", help="these tables or studies instead of the usual")
    add("--masks", type=int, default=3, help="sets of hidden cells for each table (default: 3)")
    add("--no-draws", action="store_true", help="measure the guesses only")
    add("--no-find-rules", action="store_true", help="measure the suites without found rules")
    add("--repeats", type=int, default=100, help="simulated studies, or tens of noise tables")
    return parser.parse_args()


def main() -> None:
    args = parse()
    print(machine())
    for name in [*SUITES, *CHECKS] if "all" in args.suites else args.suites:
        with threadpool_limits(1):
            if name in CHECKS:
                title, text = name.capitalize(), CHECKS[name](args)
            else:
                title, tables, mechanism = SUITES[name]
                tables = args.tables or tables
                how = args.masks, args.data, not args.no_draws
                text = standings(tables, mechanism, *how, find_rules=not args.no_find_rules)
        print(f"\n### {title}\n\n{text}", flush=True)


if __name__ == "__main__":
    main()
