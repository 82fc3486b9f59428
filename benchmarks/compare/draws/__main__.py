"""Compare `draw` with R's mice, if that is installed, and print Markdown tables."""

import argparse
from pathlib import Path

from ..guesses.protocol import SMALL
from ..tables import add_data_option, machine
from . import coverage, energy, mice
from .scenarios import FURTHER, PROTOCOL
from .surveys import surveys
from .untuned import UNTUNED


def main() -> None:
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument(
        "--peers",
        nargs="*",
        choices=["pmm", "cart", "norm"],
        default=["pmm", "cart"],
        help="mice methods",
    )
    shared.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="store mice's figures here, and reuse them"
    )
    add_data_option(shared)
    parser = argparse.ArgumentParser("python -m benchmarks.compare.draws", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)

    simulated = commands.add_parser("coverage", parents=[shared], help="coverage, width and bias")
    simulated.add_argument("--repeats", type=int, default=500)
    simulated.add_argument(
        "--set", choices=["regressions", "further", "surveys", "untuned"], default="regressions"
    )
    simulated.add_argument("--only", nargs="+", metavar="SCENARIO", help="run just these")
    simulated.add_argument("--jobs", type=int, default=1, help="processes for our repeats")

    real = commands.add_parser("energy", parents=[shared], help="energy distance and time")
    real.add_argument("--tables", nargs="+", default=list(SMALL))
    real.add_argument("--masks", type=int, default=5)
    real.add_argument("--chains", type=int, default=1, help="completed tables for each mask")

    args = parser.parse_args()
    version = mice.version()
    peers = args.peers if version else []
    print(f"{machine()}, " + (f"mice {version}" if version else "without R's mice") + "\n")
    if args.command == "energy":
        print(energy.compare(args.tables, args.data, args.masks, args.chains, peers, args.keep))
        return
    sets = {
        "regressions": PROTOCOL,
        "further": FURTHER,
        "surveys": surveys(args.data),
        "untuned": UNTUNED,
    }
    scenarios = list(sets[args.set])
    if args.only:
        named = {scenario.name: scenario for each in sets.values() for scenario in each}
        if not set(args.only) <= set(named):
            parser.error(f"--only takes names among {list(named)}")
        scenarios = [named[name] for name in args.only]
    print(coverage.compare(scenarios, args.repeats, peers, args.keep, args.jobs))


if __name__ == "__main__":
    main()
