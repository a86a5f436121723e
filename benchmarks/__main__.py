"""`make bench`, or `python -m benchmarks NAME...`: times spilab beside its peers and prints Markdown tables."""

import importlib
import os
import platform
import sys
import warnings

import torch

NAMES = (
    "hadamard",
    "turbulence",
    "degradations",
    "total_variation",
    "streaming",
    "tasks",
    "training",
    "commands",
    "sweeps",
)


def main() -> None:
    if unknown := set(sys.argv[1:]) - set(NAMES):
        sys.exit(f"unknown benchmark {min(unknown)}: use {', '.join(NAMES)}")
    warnings.simplefilter("ignore")
    print(f"{platform.machine()}, {os.cpu_count()} cores, torch {torch.__version__}")
    for name in sys.argv[1:] or NAMES:
        torch.manual_seed(0)
        importlib.import_module(f"benchmarks.{name}").run()


if __name__ == "__main__":
    main()
