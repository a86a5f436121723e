"""The `spilab` command. Each subcommand imports only what it needs."""

import argparse
import gc
import importlib
import os
import sys
from collections.abc import Sequence

COMMANDS = {
    "fit": ("train", "train patterns and a network from a recipe"),
    "validate": ("train", "score a checkpoint on the validation set"),
    "test": ("train", "score a checkpoint on the test set"),
    "predict": ("train", "write a checkpoint's answers for the test set"),
    "sweep": ("sweep", "train and compare many models"),
    "report": ("report", "write a sweep's report again"),
    "dashboard": ("dashboard", "build a sweep's W&B workspace"),
    "simulate": ("simulate", "measure and reconstruct one image"),
    "export": ("export", "write frames for a modulator, or a network as ONNX"),
    "check": ("check", "look for faults in a capture"),
    "reconstruct": ("reconstruct", "make an image from a capture, without training"),
    "infer": ("infer", "run a checkpoint on captures or on a stream"),
}


def _version() -> str:
    from importlib.metadata import version

    return version("spilab")


def console() -> None:
    """The program's entry point."""
    status = main()
    gc.freeze()  # or Python would take a third of a second to tear torch down
    sys.exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    args = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="spilab", description="Single-pixel imaging with differentiable physics.")
    parser.add_argument("--version", action="version", version=_version() if "--version" in args else "")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (_, summary) in COMMANDS.items():
        commands.add_parser(name, help=summary)
    command = parser.parse_args(args[:1]).command
    gc.set_threshold(100_000)  # importing torch makes objects by the million, and collecting them takes a fifth of it
    try:
        return importlib.import_module(f"{__name__}.{COMMANDS[command][0]}").run(command, args[1:])
    except (ValueError, OSError, FloatingPointError) as error:
        if os.environ.get("SPILAB_TRACEBACK"):
            raise
        print(f"spilab {command}: error: {' '.join(str(error).split())}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(f"spilab {command}: interrupted", file=sys.stderr)
        return 130
