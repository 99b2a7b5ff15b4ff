"""The command line."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message}\n{self.format_usage()}")


def parse_options(arguments: Sequence[str]) -> Namespace:
    parser = Parser(prog="scripted", add_help=False, allow_abbrev=False)
    parser.add_argument("--yes", action="store_true")
    parser.add_argument("--no-hooks", action="store_true")
    parser.add_argument("--hook", metavar="COMMAND")
    parser.add_argument("--role-file", type=Path, metavar="FILE")
    parser.add_argument("--resume", metavar="ID")
    parser.add_argument("prompt", nargs="?")
    return parser.parse_args(arguments)
