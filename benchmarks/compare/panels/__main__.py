"""Compare fills of panels, time series and clusters with their peers', and print Markdown."""

import argparse

from ..tables import add_data_option, machine
from . import draws, guesses, protocol, scale

PEERS = ("lags", "plain", "pan")
"""LightGBM for guesses; and for draws, svmimpute without `groups` and `time`, and mice."""
PARTS = ("guesses", "scale", "draws")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.compare.panels", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="run just these")
    add_data_option(parser)
    parser.add_argument("--tables", nargs="+", default=protocol.PANELS, help="in FOLDER/panels")
    parser.add_argument("--masks", type=int, default=3)
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the long tables")
    parser.add_argument("--shapes", nargs="+", choices=scale.SHAPES, default=list(scale.SHAPES))
    parser.add_argument(
        "--scenarios", nargs="+", choices=draws.SCENARIOS, default=[*draws.SCENARIOS]
    )
    parser.add_argument("--repeats", type=int, default=500, help="of each scenario for draws")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS, help="run just these")
    args = parser.parse_args()
    if not args.data and "guesses" in args.only:
        parser.error("name the folder of tables with --data FOLDER or SVMIMPUTE_DATA")

    parts = {
        "guesses": lambda: guesses.compare(
            args.tables, args.data, args.masks, "lags" in args.peers
        ),
        "scale": lambda: scale.growth(args.rows, args.shapes),
        "draws": lambda: draws.coverage(args.scenarios, args.repeats, args.peers),
    }
    print(machine())
    for part in args.only:
        print(f"\n{parts[part]()}", flush=True)


if __name__ == "__main__":
    main()
