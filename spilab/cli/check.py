"""spilab check."""

import argparse
from pathlib import Path

from .capture_options import add_capture_options, check_output, checked_readings, fault_lines, read_readings
from .pattern_options import add_sequence_options, build_sequence


def run(command: str, args: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="spilab check",
        description="Look for a wrong count, a slip, a lag, inverted polarity, dropouts, clipping and drift. "
        "The exit status is 1 if there is a fault. Without patterns, only dark runs, clipping and drift are found.",
    )
    parser.add_argument("capture", type=Path)
    parser.add_argument(
        "--plot", "--out", type=Path, help="the figure: .png, .pdf or .svg (default: CAPTURE-check.png here)"
    )
    add_sequence_options(parser)
    add_capture_options(parser)
    options = parser.parse_args(args)
    plot = options.plot or Path(f"{options.capture.stem}-check.png")
    check_output(plot, (".png", ".pdf", ".svg"), options.capture)

    from ..files import save_figure
    from ..lab.alignment import pair_sums
    from ..lab.plots import check_figure
    from ..lab.sequence import unknown_sequence

    if options.patterns or options.manifest:
        sequence = build_sequence(options)
        readings = read_readings(options.capture, options, sequence)
    else:
        readings = read_readings(options.capture, options, unknown_sequence(1, "raw"))
        sequence = unknown_sequence(len(readings), options.scheme or "raw")
    checked = checked_readings(readings, options, sequence)
    whole = len(checked.captures) or len(readings) >= len(sequence)
    levels = (
        pair_sums(checked.captures[0] if len(checked.captures) else readings, sequence)
        if sequence.paired and whole
        else None
    )
    save_figure(plot, check_figure(readings, levels, checked.faults, options.capture.name))
    print(f"{options.capture}: {len(readings)} readings" + ("" if checked.faults else ", no fault"))
    print(*fault_lines(options.capture, checked), f"Plot: {plot}", sep="\n")
    return int(bool(checked.faults))
