"""Measure the fills of tables with amounts and rules, and print the results as Markdown."""

import argparse

from threadpoolctl import threadpool_limits

from ..guesses.protocol import SMALL
from ..tables import add_data_option, machine
from .scores import AMOUNTS, standings

SUITES = {
    "amounts": ("Amounts, MCAR", AMOUNTS, "mcar"),
    "amounts-mar": ("Amounts, MAR", AMOUNTS, "mar"),
    "small": ("Small tables, MCAR", SMALL, "mcar"),
    "small-mar": ("Small tables, MAR", SMALL, "mar"),
}
CHECKS = {}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.compare.amounts", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="+", choices=[*SUITES, *CHECKS, "all"], help="what to run")
    add_data_option(parser)
    add("--tables", nargs="+", metavar="NAME", help="these tables instead of a suite's own")
    add("--masks", type=int, default=3, help="sets of hidden cells for each table (default: 3)")
    add("--no-draws", action="store_true", help="measure the guesses only")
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
                text = standings(tables, mechanism, args.masks, args.data, not args.no_draws)
        print(f"\n### {title}\n\n{text}", flush=True)


if __name__ == "__main__":
    main()
