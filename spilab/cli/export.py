"""spilab export patterns | onnx."""

import argparse
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .capture_options import check_output
from .pattern_options import add_sequence_options, build_sequence, shown_count

if TYPE_CHECKING:
    from ..lab.sequence import Sequence


def run(command: str, args: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="spilab export", description="Take patterns or a network to the bench.")
    kinds = parser.add_subparsers(required=True, metavar="patterns|onnx")
    frames = kinds.add_parser("patterns", help="frames for a modulator, in display order, and their manifest")
    frames.add_argument("checkpoint", nargs="?", type=Path, help="or name a family with --patterns")
    frames.add_argument("--out", type=Path, default=Path("patterns"), help="a new folder (default: patterns)")
    frames.add_argument("--format", choices=["bmp", "png", "npy", "mat", "packed"], default="png", help="default: png")
    frames.add_argument(
        "--bits", type=int, choices=[1, 8], help="default: 1, with grey dithered; 8 with --gamma or colour"
    )
    frames.add_argument("--gamma", type=float, default=1.0, help="of a projector, which the frames then compensate")
    frames.add_argument("--resolution", type=_pair, metavar="WIDTHxHEIGHT", help="of the modulator, such as 1024x768")
    frames.add_argument(
        "--macropixel", type=int, metavar="N", help="mirrors along a pixel (default: the most that fit)"
    )
    frames.add_argument("--offset", type=_pair, metavar="LEFT,TOP", help="in mirrors (default: centred)")
    frames.add_argument("--load-size", type=int, metavar="N", help="most frames that the modulator holds at once")
    add_sequence_options(frames, manifest=False)
    frames.set_defaults(export=_patterns)
    graph = kinds.add_parser("onnx", help="the network from readings to result")
    graph.add_argument("checkpoint", type=Path)
    graph.add_argument("--out", type=Path, default=Path("model.onnx"), help="default: model.onnx")
    graph.add_argument("--manifest", type=Path, help="of the exported patterns, if they were not the default ones")
    graph.add_argument("--gain", type=float, help="as `spilab infer` reports it (default: estimated in each call)")
    graph.add_argument("--dark", type=float, help="the reading without light, if no frame gives it")
    graph.set_defaults(export=_onnx)
    options = parser.parse_args(args)
    print(options.export(options))
    return 0


def _pair(text: str) -> tuple[int, int]:
    """Given across then down, and returned down then across."""
    if not (match := re.fullmatch(r"(\d+)[x,](\d+)", text.lower())):
        raise argparse.ArgumentTypeError(f"give two whole numbers such as 1024x768; got {text!r}")
    return int(match[2]), int(match[1])


def load_task(checkpoint: Path) -> Any:
    from ..recipes import allow_own_classes
    from ..tasks import Task

    allow_own_classes()
    return Task.load_from_checkpoint(checkpoint)


def task_sequence(task: Any, options: argparse.Namespace) -> "Sequence":
    """The checkpoint's own sequence, with as many patterns as the options or else its training say."""
    from ..lab.predictor import default_sequence

    if given := [
        name for name in ("order", "size", "scheme", "transpose", "flip", "colour", "dither") if getattr(options, name)
    ]:
        raise ValueError(f"the checkpoint sets the patterns: leave out --{given[0]}")
    return default_sequence(task, shown_count(options, task.patterns.pixels * task.scale**2), options.references)


def _patterns(options: argparse.Namespace) -> str:
    if bool(options.checkpoint) == bool(options.patterns):
        raise ValueError("give either a checkpoint or --patterns")
    if options.scheme == "signed":
        raise ValueError("a modulator cannot show signed patterns: use --scheme differential")

    from ..lab.display import Display
    from ..lab.frames import export_frames
    from ..physics import Bayer

    if options.patterns and options.references is None:
        options.references = options.scheme in ("direct", "raw")
    sequence = task_sequence(load_task(options.checkpoint), options) if options.checkpoint else build_sequence(options)
    patterns = sequence.patterns
    bits = options.bits or (8 if options.gamma != 1 or isinstance(patterns, Bayer) else 1)
    step = getattr(patterns, "upsample", 1) if bits == 1 else 1
    display = Display.fitted(
        patterns.size, options.resolution, options.macropixel, options.offset, bits, options.gamma, step
    )
    manifest = export_frames(sequence, display, options.out, options.format, options.load_size)
    height, width = display.resolution
    return f"{len(sequence)} frames of {width}x{height}, macropixel {display.macropixel}\nManifest: {manifest}"


def _onnx(options: argparse.Namespace) -> str:
    check_output(options.out, (".onnx",))

    from ..lab.manifest import read_manifest
    from ..lab.onnx import export_onnx
    from ..lab.predictor import Predictor

    sequence = read_manifest(options.manifest) if options.manifest else None
    predictor = Predictor(load_task(options.checkpoint), sequence, options.gain, options.dark)
    difference = export_onnx(predictor, options.out)
    shape = f"(captures, {len(predictor.sequence)})"
    return f"{options.out} takes float32 readings {shape}; onnxruntime is within {difference:.1g} of torch"
