"""The options that name patterns and their sequence, shared by several commands."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..lab.sequence import Sequence
    from ..physics import Patterns

FAMILIES = {"hadamard": "Hadamard", "dct": "DCT", "dst": "DST", "fourier": "Fourier", "random": "RandomBinary"}
METHODS = {"inverse": "inverse", "cgi": "cgi", "dgi": "dgi", "least_squares": "least_squares", "tv": "total_variation"}
SCHEMES = ("differential", "four_step", "direct", "raw", "signed")


def add_pattern_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("patterns")
    group.add_argument("--patterns", help=f"{', '.join(FAMILIES)}, or your own: FILE[:VARIABLE] in .npy, .npz or .mat")
    group.add_argument("--order", help="cake_cutting, zigzag, sequency, natural, bayer, quadrant, or a file of indices")
    group.add_argument("--size", type=int, nargs="+", metavar="PX", help="side, or height and width")
    amount = group.add_mutually_exclusive_group()
    amount.add_argument("--rate", type=float, help="coefficients a pixel")
    amount.add_argument("--count", type=int, help="number of patterns")
    group.add_argument(
        "--transpose", action="store_true", help="the patterns were shown transposed, or are column-major"
    )
    group.add_argument("--flip", choices=["vertical", "horizontal", "both"], help="the patterns were shown mirrored")
    group.add_argument("--colour", action="store_true", help="through a Bayer mosaic")
    group.add_argument(
        "--dither", type=int, metavar="N", help="made binary by error diffusion on N x N mirrors a pixel"
    )


def add_sequence_options(parser: argparse.ArgumentParser, manifest: bool = True) -> None:
    add_pattern_options(parser)
    group = parser.add_argument_group("sequence")
    if manifest:
        group.add_argument(
            "--manifest", type=Path, help="from `spilab export patterns`, instead of the pattern options"
        )
    group.add_argument("--scheme", choices=SCHEMES, help="default: differential, or four_step for fourier")
    group.add_argument("--references", action=argparse.BooleanOptionalAction, help="a dark and a lit frame come first")


def build_patterns(options: argparse.Namespace) -> "Patterns":
    from .. import physics
    from ..lab.own_patterns import read_order, read_patterns

    size = options.size and (options.size[0] if len(options.size) == 1 else tuple(options.size))
    order = read_order(options.order) if options.order and Path(options.order).suffix else options.order
    if options.patterns in FAMILIES:
        if order and options.patterns not in ("hadamard", "dct", "dst"):
            raise ValueError("--order applies to hadamard, dct and dst patterns only")
        if not size:
            raise ValueError(f"--patterns {options.patterns} needs --size")
        settings = {"count": options.count} if options.count is not None else {"rate": options.rate}
        order = order or ("bayer" if options.colour and options.patterns == "hadamard" else None)
        patterns = getattr(physics, FAMILIES[options.patterns])(size, **settings, **({"order": order} if order else {}))
        if options.transpose or options.flip:
            patterns = physics.Reoriented(patterns, options.transpose, options.flip)
    elif Path(options.patterns).suffix:
        if isinstance(order, str):
            raise ValueError("--order for your own patterns is a file of their indices")
        patterns = read_patterns(
            options.patterns, size, order, options.transpose, options.flip, options.rate, options.count
        )
    else:
        raise ValueError(f"--patterns must be one of {', '.join(FAMILIES)}, or a file; got {options.patterns!r}")
    if options.dither is not None:
        patterns = physics.Dithered(patterns, options.dither)
    return physics.Bayer(patterns) if options.colour else patterns


def build_sequence(options: argparse.Namespace) -> "Sequence":
    from ..lab.manifest import read_manifest
    from ..lab.sequence import Sequence

    manifest = getattr(options, "manifest", None)
    if (
        options.patterns
        and (options.patterns.endswith(".json") or Path(options.patterns).is_dir())
        and options.patterns not in FAMILIES
    ):
        manifest, options.patterns = options.patterns, None
    if manifest:
        if given := [
            name
            for name in ("patterns", "order", "size", "scheme", "references", "transpose", "flip")
            if getattr(options, name)
        ]:
            raise ValueError(f"the manifest describes the sequence: leave out --{given[0]}")
        stored = read_manifest(manifest)
        shown = shown_count(options, stored.patterns.pixels) or stored.count
        return Sequence(stored.patterns, stored.scheme, stored.references, shown)
    if not options.patterns:
        raise ValueError("say what was shown: --manifest FILE, or --patterns with --size")
    scheme: Any = options.scheme or ("four_step" if options.patterns == "fourier" else "differential")
    if scheme == "direct" and options.patterns not in FAMILIES:
        scheme = "raw"  # the user's own frames, with no lit one added
    return Sequence(build_patterns(options), scheme, bool(options.references))


def shown_count(options: argparse.Namespace, pixels: int) -> int | None:
    return options.count if options.rate is None else max(1, round(options.rate * pixels))
