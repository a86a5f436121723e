"""spilab infer."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .capture_options import add_capture_options, check_output, numbered, read_readings, usable_captures
from .export import load_task, task_sequence
from .pattern_options import add_sequence_options, build_sequence
from .reconstruct import IMAGE_KINDS

if TYPE_CHECKING:
    import numpy as np

    from ..lab.predictor import Predictor

STANDARD_INPUT = Path("-")
Row = dict[str, Any]


def run(command: str, args: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="spilab infer",
        description="Run a checkpoint on real readings, in any unit. Faults are mended or refused, as `spilab check` "
        "finds them. Without --manifest or --patterns, the sequence is the one that the checkpoint exports by default.",
    )
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument(
        "captures", type=Path, nargs="+", help="files of one or more sequences each; - is standard input"
    )
    parser.add_argument("--out", type=Path, help="a .csv for classes; for images a folder, or a .png, .npy or .tif")
    parser.add_argument(
        "--gain", type=float, help="training units for one of the readings' (default: estimated for each file)"
    )
    parser.add_argument("--stream", action="store_true", help="classify objects that pass while the sequence loops")
    parser.add_argument(
        "--first-exposure", type=int, default=0, metavar="K", help="the frame of a stream's first reading"
    )
    add_sequence_options(parser)
    add_capture_options(parser)
    options = parser.parse_args(args)

    from ..lab.predictor import Predictor, trained_sequence
    from ..tables import write_csv

    task = load_task(options.checkpoint)
    sequence = build_sequence(options) if options.manifest or options.patterns else task_sequence(task, options)
    if hasattr(task, "classes") and options.out:
        check_output(options.out, (".csv",), *options.captures)
    if options.stream:
        if trained_sequence(task, sequence).references or sequence.count < task.patterns.count:
            raise ValueError("a stream shows all the patterns, without reference frames: export with --no-references")
        rows = (row for path in options.captures for row in _events(path, task, sequence, options))
    else:
        targets = _image_paths(options) if not hasattr(task, "classes") else [None] * len(options.captures)
        predictor = Predictor(task, sequence, options.gain, options.dark)
        pairs = zip(options.captures, targets, strict=True)
        rows = (row for path, target in pairs for row in _answers(path, predictor, target, options))
    kept = []
    try:
        for row in rows:
            print(
                *(f"{value:.3f}" if isinstance(value, float) else value for value in row.values()), sep="\t", flush=True
            )
            kept += [row] if options.out else []
    finally:  # Ctrl-C is how a live stream ends
        if kept and hasattr(task, "classes"):
            write_csv(options.out, kept)
    return 0


def _image_paths(options: argparse.Namespace) -> list[Any]:
    out, stems = options.out or Path(), ["input" if path == STANDARD_INPUT else path.stem for path in options.captures]
    if out.suffix and not out.is_dir():
        paths = [out] if len(stems) == 1 else [out.with_stem(f"{out.stem}-{stem}") for stem in stems]
    else:
        paths = [out / f"{stem}-result.png" for stem in stems]
    for path, times in Counter(paths).items():
        check_output(path, IMAGE_KINDS, *options.captures)
        if times > 1:
            raise ValueError(f"{times} captures have one name, and would all be written to {path}")
    return paths


def _answers(path: Path, predictor: "Predictor", target: Path | None, options: argparse.Namespace) -> Iterator[Row]:
    from ..images import save_image
    from ..lab.live import Session
    from ..lab.reading.pipe import in_lengths, read_pipe

    sequence, session, live = predictor.sequence, Session(predictor), path == STANDARD_INPUT
    parts = (
        in_lengths(read_pipe(sys.stdin.buffer, options.dtype), len(sequence))
        if live
        else [read_readings(path, options, sequence)]
    )
    number = 0
    for readings in parts:
        captures = usable_captures(path, readings, options, sequence)
        for answer in session.answers(captures):
            row: Row = {"capture": str(path), "sequence": number}
            if target is None:
                row |= {"label": predictor.task.classes[answer.argmax()], "confidence": float(answer.max())}
            else:
                row["image"] = numbered(target, number, 10**6 if live else len(captures))
                save_image(row["image"], answer.numpy())
            number += 1
            yield row
    if note := session.note():
        print(f"{path}: {note}", file=sys.stderr)


def _events(path: Path, task: Any, sequence: Any, options: argparse.Namespace) -> Iterator[Row]:
    from ..lab.live import classify_stream
    from ..lab.reading.pipe import read_pipe

    chunks: Iterator[np.ndarray] | list[np.ndarray]
    chunks = (
        read_pipe(sys.stdin.buffer, options.dtype)
        if path == STANDARD_INPUT
        else [read_readings(path, options, sequence)]
    )
    for event in classify_stream(task, chunks, options.gain, options.dark, first_exposure=options.first_exposure):
        yield {"capture": str(path)} | asdict(event)
