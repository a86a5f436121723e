"""spilab report."""

import argparse
from pathlib import Path

from rich.console import Console

from ..sweep.folder import SweepFolder
from ..sweep.report import publish


def run(command: str, args: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="spilab report", description="Write results.csv and report.html again.")
    parser.add_argument("folder", type=Path, help="a sweep's folder")
    publish(SweepFolder(parser.parse_args(args).folder), Console(highlight=False))
    return 0
