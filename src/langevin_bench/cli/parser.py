"""The commands, their flags and their help."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from langevin_bench.config import hydra_features
from langevin_bench.core.errors import InputError, suggestion

PROGRAM = "langevin-bench"

FLAGS: dict[str, dict[str, Any]] = {
    "--out": {
        "type": Path,
        "metavar": "DIR",
        "default": "results",
        "help": "where to write (default: results)",
    },
    "--config-dir": {"type": Path, "metavar": "DIR", "help": "a folder of your own configs"},
    "--data": {
        "type": Path,
        "metavar": "FILE",
        "help": "the table for target=regression, or the image for target=deblurring",
    },
}
# Every command that takes settings has these, in Hydra's spelling.
_HYDRA_FLAGS: dict[tuple[str, ...], dict[str, Any]] = {
    ("--cfg", "-c"): {"nargs": "?", "metavar": "job", "help": "print the composed config, and run nothing"},
    ("--package", "-p"): {"metavar": "KEY", "help": "with --cfg, print only this part"},
    ("--resolve",): {"action": "store_true", "help": "changes nothing: --cfg always resolves references"},
    ("--multirun", "-m"): {"action": "store_true", "help": "changes nothing: a comma always sweeps"},
    ("--run", "-r"): {"action": "store_true", "help": argparse.SUPPRESS},
}
_CFG_CHOICES = ("job", "all", "hydra")


@dataclass(frozen=True)
class Command:
    summary: str
    words: str
    flags: tuple[str, ...]
    examples: tuple[str, ...]


COMMANDS = {
    "list": Command(
        "describe the targets, algorithms and studies that there are",
        "GROUP",
        ("--config-dir",),
        ("", "algorithm --config-dir my_conf"),
    ),
    "run": Command(
        "sample a target, and say whether to trust the result",
        "KEY=VALUE",
        ("--out", "--config-dir", "--data"),
        (
            "target=double_well_l1 algorithm=ula,tamed_sgula step_sizes=[0.01,0.05] --out results",
            "target=regression target.response=y target.penalty.weight=5 --data patients.csv",
            "target=quartic algorithm=mala step_sizes=0.1 seeds=[0,1] chains=64 steps=4000 start=10",
            "target=diabetes_lasso save_draws=true",
        ),
    ),
    "anneal": Command(
        "estimate log Z or a model's evidence, and weigh separate modes, by annealing",
        "KEY=VALUE",
        ("--out", "--config-dir", "--data"),
        (
            "target=many_well algorithm=mala annealing=adaptive --out results",
            "target=regression target.response=y target.penalty.weight=1,5,25 --data patients.csv",
            "target=neal_unimodal annealing=linear,power levels=64,256 moves=4 seeds=[0,1]",
            "target=neal_bimodal start.sd=2 resample=true save_samples=true",
        ),
    ),
    "score": Command(
        "judge draws that another tool made, from CSV, .npy or ArviZ netCDF",
        "FILE KEY=VALUE",
        ("--out", "--config-dir", "--data"),
        (
            "samples.csv target=double_well --out results",
            "chain_1.csv chain_2.csv target=gaussian target.dim=3 columns=theta",
            "posterior.nc target=diabetes_lasso scale=file",
        ),
    ),
    "study": Command(
        "run a study, and write its tables and figures",
        "NAME KEY=VALUE",
        ("--out", "--config-dir"),
        ("stability --out results", "bias algorithms=[ula,tamed_sgula] budget=smoke"),
    ),
    "verify": Command(
        "put claims to the test, and write the ledger; with no names, every claim",
        "CLAIM KEY=VALUE",
        ("--out", "--config-dir"),
        ("--out results", "my_bound --config-dir my_conf", "my_bound grid.dim=[1,50] --config-dir my_conf"),
    ),
    "check": Command(
        "test a config before a long run: shapes, gradients, constants, and bias as h falls",
        "KEY=VALUE",
        ("--out", "--config-dir", "--data"),
        (
            "algorithm=sqrt_tamed --config-dir my_conf",
            "target=my_well algorithm=tamed_sgula --config-dir my_conf",
            "claim=my_bound study=my_bias --config-dir my_conf",
        ),
    ),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")

    def _check_value(self, action: argparse.Action, value: Any) -> None:
        if action.choices is not None and value not in action.choices:
            raise InputError(f"There is no {action.dest} '{value}'. {suggestion(value, action.choices)}")


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    """The `command`, its flags, the `settings` among its words and the other `names`.

    With --cfg the command is `cfg`, and `configured` is the one that was typed.
    """
    layout: dict[str, Any] = {"formatter_class": argparse.RawDescriptionHelpFormatter, "allow_abbrev": False}
    parser = _Parser(
        prog=PROGRAM,
        description="Benchmark Langevin samplers, and put bounds on them to the test.\n"
        "Settings are Hydra overrides, KEY=VALUE. A comma sweeps, and ~KEY removes a key.",
        epilog=_examples([f"{name} {command.examples[0]}" for name, command in COMMANDS.items()]),
        **layout,
    )
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in COMMANDS.items():
        epilog = _examples([f"{name} {example}" for example in command.examples])
        subparser = subparsers.add_parser(
            name, help=command.summary, description=command.summary, epilog=epilog, **layout
        )
        subparser.add_argument("words", nargs="*", metavar=command.words)
        for flag in command.flags:
            subparser.add_argument(flag, **FLAGS[flag])
        for spellings, options in _HYDRA_FLAGS.items() if "KEY=VALUE" in command.words else ():
            subparser.add_argument(*spellings, **options)
    # argparse hands back the words that follow a flag as unknown.
    arguments, later = parser.parse_known_args(_in_our_spelling(sys.argv[1:] if argv is None else argv))
    for flag in (word for word in later if word.startswith("-")):
        hint = suggestion(flag, COMMANDS[arguments.command].flags)
        raise InputError(f"{arguments.command} has no flag {flag}. {hint} Settings are written KEY=VALUE.")
    words = [*arguments.words, *later]
    # The path of a file may hold an =, as those from a sweep often do.
    takes_files = COMMANDS[arguments.command].words.startswith("FILE")
    arguments.names = [word for word in words if not _is_setting(word) or (takes_files and _is_file(word))]
    arguments.settings = [word for word in words if word not in arguments.names]
    for word in arguments.settings if "--data" in COMMANDS[arguments.command].flags else ():
        if word.startswith("~") and "." not in word.partition("=")[0]:
            raise InputError(
                f"{word} removes nothing: leave the setting out. ~ takes a key, as in ~target.penalty."
            )
    if getattr(arguments, "cfg", None) is None:
        if getattr(arguments, "package", None):
            raise InputError("--package goes with --cfg.")
    elif arguments.cfg not in ("job", "all"):
        raise hydra_features.refusal(f"--cfg {arguments.cfg}", "Write --cfg, or --cfg job.")
    else:
        arguments.configured, arguments.command = arguments.command, "cfg"
    return arguments


def _is_setting(word: str) -> bool:
    return "=" in word or (word.startswith("~") and "/" not in word) or word.startswith("~hydra/")


def _in_our_spelling(argv: Sequence[str]) -> list[str]:
    """The words with the command first, as Hydra takes flags anywhere, and with a value for a bare --cfg."""
    words = []
    for word, following in zip(argv, [*argv[1:], ""], strict=False):
        flag, assigns, value = word.partition("=")
        if flag in hydra_features.FLAGS:
            raise hydra_features.refusal(flag, hydra_features.FLAGS[flag])
        if word in ("--cfg", "-c") and following not in _CFG_CHOICES:
            word = "--cfg=job"
        words.append(f"--config-dir{assigns}{value}" if flag == "-cd" else word)
    if words and words[0].startswith("-") and (command := next(filter(COMMANDS.__contains__, words), None)):
        words.remove(command)
        words.insert(0, command)
    return words


def _is_file(word: str) -> bool:
    try:
        return Path(word).is_file()
    except OSError:  # A setting may be too long for a file's name.
        return False


def _examples(lines: Sequence[str]) -> str:
    return "\n".join(["examples:", *(f"  {PROGRAM} {line}".rstrip() for line in lines)])
