"""The options that say how to read a capture, shared by several commands."""

import argparse
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np

    from ..lab.checking import Checked
    from ..lab.sequence import Sequence

MOST_SHOWN = 12  # faults


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"must be above 0; got {text}")
    return float(text)


def add_capture_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading the file")
    group.add_argument(
        "--column", "--variable", metavar="NAME", help="the readings; A,B takes + and - readings from two"
    )
    group.add_argument(
        "--decimal", choices=[",", "."], metavar="MARK", help="the decimal mark, if a text file leaves it open"
    )
    group.add_argument("--dtype", help="of a raw binary file (default: float64)")
    group = parser.add_argument_group("raw traces")
    timing = group.add_mutually_exclusive_group()
    timing.add_argument("--trigger", metavar="NAME", help="the column with a pulse for each exposure")
    timing.add_argument("--pattern-rate-hz", type=positive, metavar="HZ", help="exposures a second")
    group.add_argument(
        "--edge", choices=["rising", "falling", "both"], default="rising", help="that starts an exposure"
    )
    group.add_argument(
        "--sample-rate-hz", type=positive, metavar="HZ", help="samples a second, if the file does not say"
    )
    group.add_argument(
        "--start-s", type=float, metavar="S", help="of the first exposure (default: found in the signal)"
    )
    group.add_argument(
        "--window",
        type=float,
        nargs=2,
        default=(0.3, 0.9),
        metavar="SHARE",
        help="the part of an exposure to average (default: 0.3 0.9)",
    )
    group = parser.add_argument_group("mending")
    group.add_argument("--loop", action="store_true", help="the recording starts anywhere in a looping sequence")
    group.add_argument("--average", action="store_true", help="all sequences in the file show one scene")
    group.add_argument("--lag", type=int, metavar="K", help="the sequence starts at reading K; the rest is dropped")
    group.add_argument("--first", type=int, metavar="N", help="use only the first N readings")
    group.add_argument("--undrift", action="store_true", help="divide out a slow change of the light")
    group.add_argument("--dark", type=float, help="the reading without light, if no frame gives it")


def read_readings(path: Path, options: argparse.Namespace, sequence: "Sequence") -> "np.ndarray":
    """One reading an exposure."""
    from ..lab import traces
    from ..lab.reading import read_recording

    recording = read_recording(path, options.dtype, options.decimal)
    if not (options.trigger or options.pattern_rate_hz):
        return recording.readings(options.column, len(sequence), sequence.paired)[: options.first]
    signal = recording.readings(options.column, skip=options.trigger)
    if options.trigger:
        if len(trigger := recording.readings(options.trigger)) != len(signal):
            raise ValueError(f"in {path}, the trigger has {len(trigger)} samples and the signal {len(signal)}")
        starts = traces.trigger_edges(trigger, options.edge)
    elif rate_hz := options.sample_rate_hz or recording.rate_hz(options.column):
        start = None if options.start_s is None else options.start_s * rate_hz
        starts = traces.clocked_edges(signal, rate_hz / options.pattern_rate_hz, start)
    else:
        raise ValueError(f"{path} does not say how fast it was sampled: give --sample-rate-hz")
    return traces.average_exposures(signal, starts, tuple(options.window))[: options.first]


def checked_readings(readings: "np.ndarray", options: argparse.Namespace, sequence: "Sequence") -> "Checked":
    from ..lab.checking import check, check_order, whole_loops

    # A free-running scope records before and after the sequence too.
    lag = 0 if options.lag is None and options.start_s is not None else options.lag
    if lag is None and (options.loop or options.pattern_rate_hz):
        readings = whole_loops(readings, sequence)
    checked = check(readings, sequence, lag, options.undrift)
    if options.patterns:  # an export's order is known
        checked.faults.extend(check_order(checked.captures, sequence))
    return checked


def usable_captures(
    name: object, readings: "np.ndarray", options: argparse.Namespace, sequence: "Sequence"
) -> "np.ndarray":
    """(n, frames). It refuses a fatal fault, and tells of any other."""
    import numpy as np

    checked = checked_readings(readings, options, sequence)
    captures = checked.require(name)
    for line in fault_lines(name, checked):
        print(line, file=sys.stderr)
    return np.ma.masked_invalid(captures).mean(0, keepdims=True).filled(np.nan) if options.average else captures


def fault_lines(name: object, checked: "Checked") -> list[str]:
    outcomes = {"mended": " (mended)", "noted": "", "fatal": " (cannot be mended)"}
    faults = sorted(checked.faults, key=lambda fault: fault.outcome != "fatal")
    lines = [f"{name}: {fault}{outcomes[fault.outcome]}" for fault in faults[:MOST_SHOWN]]
    return lines + [f"{name}: {len(faults) - MOST_SHOWN} more faults"] * (len(faults) > MOST_SHOWN)


def check_output(out: Path, kinds: tuple[str, ...], *inputs: Path | str | None) -> None:
    if out.suffix.lower() not in kinds:
        raise ValueError(
            f"{out} must end in {', '.join(kinds[:-1])} or {kinds[-1]}"
            if kinds[1:]
            else f"{out} must end in {kinds[0]}"
        )
    if out.exists() and any(path and Path(path).exists() and out.samefile(path) for path in inputs):
        raise ValueError(f"{out} is also an input, and would be overwritten: choose another name")


def numbered(out: Path, number: int, count: int) -> Path:
    return out if count == 1 else out.with_stem(f"{out.stem}-{number:0{len(str(count - 1))}}")
