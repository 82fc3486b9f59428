"""The command's flags and help. Nothing heavy is imported here."""

import argparse
import re
from collections.abc import Sequence
from functools import partial
from typing import Any, NoReturn

from .._options import Controls, Settings, declared
from .._options.settings import EFFORTS, KERNELS, STRATEGIES
from . import values

CONTROLS = [name for name, _ in declared(Controls)]
SETTINGS = [name for name, _ in declared(Settings)]
ENTRY_POINTS = {"fill": "impute", "fit": "SVMImputer", "draw": "draw", "evaluate": "evaluate"}
_FLAG_NAMES = {name: o.flag.name for name, o in declared(Controls) if o.flag and o.flag.name}
_FLAG_NAMES["rules_file"] = "--rules"

_KEYWORDS = "|".join([*CONTROLS, *SETTINGS, "n_jobs", "hide", "repeats", "rivals"])
_READING = (
    "encoding|separator|quote|sheet|decimal|date_order|header_line|skip_lines|text|match_case"
    "|ragged_rows|empty_rows|total_row|sample_rows"
)
_QUOTED = r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_KEYWORD = re.compile(rf"{_QUOTED}|(?<![^\s(])({_KEYWORDS}|{_READING})=(?=([^\s),.;:<])?)")
# Conditions share a keyword with codes, but have a flag of their own.
_CONDITION = re.compile(r"^not_applicable=(?= says| for .* looks for)")

_FORMATS = ("csv", "parquet", "feather", "xlsx", "sav", "dta")
_EXAMPLES = {
    "fill": """\
  svmimpute fill survey.csv -o filled.csv
  svmimpute fill survey.csv -o filled.csv --report report.html
  svmimpute fill survey.csv --missing-values income=-99 --bounds age=18:99 > filled.csv
  svmimpute fill survey.xlsx --sheet Answers --highlight -o filled.xlsx
  svmimpute fill march.csv --model survey.svmimpute -o march-filled.csv""",
    "fit": """\
  svmimpute fit survey.csv -o survey.svmimpute
  svmimpute fit survey.csv -o survey.svmimpute --columns age,income --effort thorough""",
    "draw": """\
  svmimpute draw survey.csv -m 5 -o long.csv
  in R: mice::as.mids(read.csv("long.csv", stringsAsFactors = TRUE))""",
    "evaluate": """\
  svmimpute evaluate survey.csv
  svmimpute evaluate survey.csv --rivals knn,iterative -o scores.csv""",
}
_EXIT_CODES = """\
exit codes:
  0 done, 1 bad data, 2 bad usage, 3 a file, memory or a library is not to be had,
  4 a fault in svmimpute"""


class UsageError(Exception):
    """The command line is at fault, and not the data."""


def flag(keyword: str) -> str:
    """The flag for a Python keyword."""
    return _FLAG_NAMES.get(keyword) or "--" + keyword.replace("_", "-")


def given(arguments: argparse.Namespace, *keywords: str) -> dict[str, Any]:
    """Those of the keywords whose flags were typed, with their values."""
    typed = {keyword: getattr(arguments, keyword, None) for keyword in keywords}
    return {key: value for key, value in typed.items() if value is not None}


def with_flags(message: str) -> str:
    """A message of the library, with its keywords spelt as flags. Quoted text is the user's."""
    message = _CONDITION.sub(flag("not_applicable_when"), message)
    message = message.replace("(find_rules=False ", f"({flag('find_rules')} ")
    return _KEYWORD.sub(lambda m: flag(m[1]) + " " * bool(m[2]) if m[1] else m[0], message)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see {self.prog} --help)")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from .. import __version__

        print(f"svmimpute {__version__}")
        parser.exit()


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """The arguments. A code such as `-98,-99` or `--` is a flag's value, and no flag itself."""
    words: list[str] = []
    for word in argv:
        if words[-1:] in (["--missing"], ["--missing-values"], ["--not-applicable"]) and re.match(
            r"-+(?![-a-z])", word
        ):
            word = f"{words.pop()}={word},"
        words.append(word)
    return _build_parser().parse_args(words)


def _build_parser() -> argparse.ArgumentParser:
    shared: dict[str, Any] = {
        "formatter_class": partial(argparse.RawDescriptionHelpFormatter, max_help_position=32),
        "allow_abbrev": False,
    }
    examples = "\n".join(text.splitlines()[0] for text in _EXAMPLES.values())
    parser = _Parser(
        prog="svmimpute",
        description="Fill the holes in a table with support vector machines.",
        epilog=f"examples:\n{examples}\n  svmimpute fill --help\n\n{_EXIT_CODES}",
        **shared,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, purpose, add_own in [
        ("fill", "fill each hole with its best guess", _add_fill),
        ("fit", "save a model that fills other files later", _add_fit),
        ("draw", "draw several completed tables, for multiple imputation", _add_draw),
        ("evaluate", "hide observed cells and score how well they are filled", _add_evaluate),
    ]:
        command = commands.add_parser(
            name,
            help=purpose,
            usage=f"svmimpute {name} IN {'-o MODEL' if name == 'fit' else '[-o OUT]'} [options]",
            description=f"{purpose.capitalize()}.\n\nexamples:\n{_EXAMPLES[name]}",
            epilog=_EXIT_CODES,
            prog=f"svmimpute {name}",
            **shared,
        )
        command.register("type", None, values.some_text)  # for each flag without a type
        command.add_argument(
            "input",
            metavar="IN",
            help="CSV or the like, .gz, Excel, SPSS, Stata, SAS, Feather, Parquet or a folder of "
            "it; - is standard input",
        )
        add_own(command)
        _add_controls(command, ENTRY_POINTS[name])
        if name != "draw":
            _add_settings(command, in_full=name != "evaluate")
        _add_reading(command)
        _add_running(command)
    return parser


def _add_fill(command: argparse.ArgumentParser) -> None:
    _add_output(command)
    command.add_argument("--model", help="fill from a model that `svmimpute fit` saved")
    _add_sample(command)


def _add_fit(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "-o", "--output", metavar="MODEL", required=True, help="the model; it holds training rows"
    )
    _add_report(command)
    _add_sample(command)


def _add_sample(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--sample-rows",
        type=values.rows_or_all,
        metavar="N",
        help="fit a longer table on a sample of N rows, or give all (default: 2.5 million cells, "
        "of a table with over 10 million)",
    )


def _add_draw(command: argparse.ArgumentParser) -> None:
    _add_output(command)
    command.add_argument(
        "-m", type=values.at_least(1), default=5, help="completed tables (default: 5)"
    )
    command.add_argument(
        "--max-iter", type=values.at_least(1), metavar="N", help="sweeps of each chain (default: 5)"
    )


def _add_evaluate(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("-o", "--output", metavar="OUT", help="write the scores as CSV; - is standard output")
    add("--hide", type=values.share, metavar="SHARE", help="share of cells to hide (default: 0.2)")
    add(
        "--repeats",
        type=values.at_least(1),
        metavar="N",
        help="times to hide and fill (default: 1)",
    )
    add(
        "--rivals",
        type=values.rivals,
        metavar="LIST",
        help="scikit-learn's imputers: knn, iterative",
    )


def _add_output(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("-o", "--output", metavar="OUT", default="-", help="default: standard output")
    add("--format", choices=_FORMATS, help="default: by the name OUT, or else as IN")
    add("--highlight", action="store_true", help="colour the filled cells of a workbook")
    _add_report(command)


def _add_report(command: argparse.ArgumentParser) -> None:
    command.add_argument("--report", metavar="PAGE", help="also write the report as an HTML page")


def _add_controls(command: argparse.ArgumentParser, entry: str) -> None:
    group = command.add_argument_group("survey controls (repeat a flag for more columns)")
    for name, option in declared(Controls, entry):
        if option.flag is None:
            continue
        how: dict[str, Any] = {"action": "store_const", "const": not option.default}
        if option.flag.metavar:
            action = "append" if option.flag.repeats else "store"
            how = {"action": action, "metavar": option.flag.metavar}
        group.add_argument(flag(name), dest=name, help=option.flag.help, **how)
        if name == "rules":
            group.add_argument(
                flag("rules_file"),
                dest="rules_file",
                action="append",
                metavar="FILE",
                help="a file with one rule on each line",
            )
        if name == "not_applicable":
            group.add_argument(
                "--not-applicable-when",
                action="append",
                metavar="COL:OTHER=VALUE",
                help="COL stays empty where OTHER has this value",
            )


def _add_settings(command: argparse.ArgumentParser, in_full: bool) -> None:
    add = command.add_argument_group("models").add_argument
    add("--strategy", choices=STRATEGIES, metavar="NAME", help=_listed(STRATEGIES))
    add("--effort", choices=EFFORTS, metavar="NAME", help="fast, balanced (default), thorough")
    if in_full:
        add("--kernel", choices=KERNELS, metavar="NAME", help=_listed(KERNELS))
        add("--C", "-C", type=float, metavar="X", help="the cost of an error (default: searched)")
        add("--gamma", type=float, metavar="X", help="the kernel's scale (default: searched)")
        add("--epsilon", type=float, metavar="X", help="the width of the tube in regression")
        add("--max-iter", type=values.at_least(1), metavar="N", help="most sweeps under mean_mode")


def _add_reading(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group(
        "reading text and workbooks (by default worked out from the file)"
    ).add_argument
    add(
        "--encoding",
        type=values.encoding,
        metavar="NAME",
        help="such as utf-8, cp1250 or shift_jis",
    )
    add(
        "--sheet", metavar="NAME", help="a workbook's sheet, by name or number (default: the first)"
    )
    add("--separator", type=values.sign, metavar="SIGN", help="one sign, or tab or space")
    add(
        "--quote",
        type=values.sign_or_none,
        metavar="SIGN",
        help='default: "; none if nothing is quoted',
    )
    add("--decimal", choices=(".", ","), metavar="SIGN", help="the decimal mark, . or ,")
    add("--date-order", choices=("dmy", "mdy", "ymd"), help="how to read 01/02/03")
    add("--header-line", type=values.at_least(0), metavar="N", help="the line of names; 0 for none")
    add(
        "--skip-lines",
        type=values.lines,
        metavar="2,9-12",
        help="copy these lines; they are not data",
    )
    add(
        "--missing",
        action="append",
        type=str,
        metavar="A,B",
        help="what marks a hole besides an empty cell, in place of NA, N/A, NaN, null, #N/A, ? "
        "and the like; '' for nothing",
    )
    add("--text", action="append", metavar="A,B", help="read these as text, not numbers or dates")
    add("--match-case", action="store_true", help="keep Yes and YES apart")
    add("--ragged-rows", choices=("stop", "pad", "skip"), help="rows of another width (stop)")
    add("--empty-rows", choices=("skip", "fill"), help="rows of bare separators (skip)")
    add("--total-row", choices=("skip", "use"), help="a last row that starts with Total (skip)")


def _add_running(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("running").add_argument
    add("--n-jobs", "-j", type=int, metavar="N", help="cores to use (default: all)")
    add("--random-state", type=values.at_least(0), metavar="N", help="default: 0")
    add("--quiet", "-q", action="store_true", help="print only warnings and errors")


def _listed(options: tuple[str, ...]) -> str:
    return ", ".join([f"{options[0]} (default)", *options[1:]])
