"""spilab reconstruct."""

import argparse
import functools
import sys
from pathlib import Path

from .capture_options import add_capture_options, check_output, numbered, read_readings, usable_captures
from .pattern_options import METHODS, add_sequence_options, build_sequence

IMAGE_KINDS = (".npy", ".png", ".tif", ".tiff")


def run(command: str, args: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="spilab reconstruct",
        description="Make an image from a capture. Faults are mended or refused, as `spilab check` finds them.",
    )
    parser.add_argument("capture", type=Path)
    parser.add_argument(
        "--out", type=Path, help=".npy or .tif in the readings' unit, or .png (default: CAPTURE.png here)"
    )
    parser.add_argument("--method", choices=list(METHODS), default="inverse", help="default: inverse, or least squares")
    parser.add_argument(
        "--tv-weight", type=float, default=0.005, help="for --method tv, as a share of the brightest pixel"
    )
    add_sequence_options(parser)
    add_capture_options(parser)
    options = parser.parse_args(args)
    out = options.out or Path(f"{options.capture.stem}.png")
    check_output(out, IMAGE_KINDS, options.capture, options.patterns, options.order)

    from .. import reconstruct
    from ..images import keeps_values, save_image
    from ..lab.imaging import reconstruct_captures

    sequence = build_sequence(options)
    captures = usable_captures(options.capture, read_readings(options.capture, options, sequence), options, sequence)
    method = getattr(reconstruct, METHODS[options.method])
    method = functools.partial(method, weight=options.tv_weight) if options.method == "tv" else method
    for number, capture in enumerate(captures):
        image, path = (
            reconstruct_captures(capture[None], sequence, method, options.dark)[0],
            numbered(out, number, len(captures)),
        )
        if image.min() < -image.max():
            print(
                f"{path}: the image is more negative than positive: check the patterns and the polarity",
                file=sys.stderr,
            )
        save_image(path, (image if keeps_values(path, len(image)) else image / image.max().clamp(min=1e-30)).numpy())
    print(
        f"Image: {out}" if len(captures) == 1 else f"{len(captures)} images: {numbered(out, 0, len(captures))} and on"
    )
    return 0
