"""spilab simulate."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..physics import Patterns

FAMILIES = {"hadamard": "Hadamard", "dct": "DCT", "dst": "DST", "fourier": "Fourier", "random": "RandomBinary"}
METHODS = {"inverse": "inverse", "cgi": "cgi", "dgi": "dgi", "least_squares": "least_squares", "tv": "total_variation"}


def run(command: str, args: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="spilab simulate",
        description="Draw a scene, the patterns, the readings and a reconstruction in one figure.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    parser.add_argument("image", type=Path)
    parser.add_argument(
        "--out", type=Path, help="the figure: .png, .pdf or .svg; IMAGE-simulated.png here if not given"
    )
    parser.add_argument("--patterns", default="hadamard", help=f"{', '.join(FAMILIES)}, or a .npy file (M, H, W)")
    parser.add_argument("--order", help="for hadamard: cake_cutting, zigzag, sequency or natural")
    parser.add_argument("--size", type=int, nargs="+", default=[128], metavar="PX", help="side, or height and width")
    amount = parser.add_mutually_exclusive_group()
    amount.add_argument("--rate", type=float, default=0.1, help="coefficients a pixel")
    amount.add_argument("--count", type=int, help="number of patterns")
    parser.add_argument("--colour", action="store_true", help="measure through a Bayer mosaic")
    parser.add_argument("--dither", type=int, metavar="N", help="make the patterns binary on N x N mirrors a pixel")
    parser.add_argument(
        "--scheme", choices=["differential", "direct", "four_step"], default="differential", help="acquisition"
    )
    parser.add_argument("--layers", type=float, default=0, help="turbulence layers")
    parser.add_argument("--wind-m-per-s", type=float, default=0, help="changes the turbulence during the acquisition")
    parser.add_argument("--speed-px-per-exposure", type=float, default=0, help="moves the scene")
    parser.add_argument("--blur-px", type=float, default=0, help="Gaussian blur of the illumination")
    parser.add_argument("--flicker", type=float, default=0, help="relative fluctuation of the source")
    parser.add_argument("--jitter", type=float, default=0, help="relative fluctuation for the finest pattern")
    parser.add_argument("--ambient", type=float, default=0, help="background light; a white pixel gives 1")
    parser.add_argument("--hum", type=float, default=0, help="its 100 Hz ripple")
    parser.add_argument("--photons", type=float, help="from a white pixel in one exposure; turns shot noise on")
    parser.add_argument("--read-noise", type=float, default=0, help="a white pixel gives 1")
    parser.add_argument("--salt-and-pepper", type=float, default=0, help="share of readings lost or saturated")
    parser.add_argument("--method", choices=list(METHODS), default="inverse", help="reconstruction")
    parser.add_argument("--tv-weight", type=float, default=0.005, help="for --method tv")
    parser.add_argument("--seed", type=int, default=0, help="of the noise")
    options = parser.parse_args(args)
    out = options.out or Path(f"{options.image.stem}-simulated.png")
    if out.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise ValueError(f"--out must end in .png, .pdf or .svg; got {out}")
    if out.exists() and out.samefile(options.image):
        raise ValueError(f"--out would overwrite the image {out}")
    print(f"{_simulate(options, out)}\nFigure: {out}")
    return 0


def _simulate(options: argparse.Namespace, out: Path) -> str:
    import torch

    from .. import physics, reconstruct
    from ..figures import simulation_figure
    from ..files import atomic_write
    from ..images import open_image, to_array

    image = open_image(options.image, 3 if options.colour else 1)
    patterns = _patterns(options)
    camera = physics.Camera(
        turbulence=physics.Turbulence(options.layers, wind_m_per_s=options.wind_m_per_s),
        motion=physics.Motion(options.speed_px_per_exposure, background="mirror"),
        optics=physics.Optics(illumination_blur=physics.Blur(options.blur_px)),
        illumination=physics.Illumination(options.flicker, options.jitter, options.ambient, options.hum),
        detector=physics.Detector(options.photons, options.read_noise, options.salt_and_pepper),
        scheme=options.scheme,
    )
    scene = torch.from_numpy(to_array(image, patterns.size))[None] / 255
    measurement = camera(scene, patterns, torch.Generator().manual_seed(options.seed))
    extra = {"tv": {"weight": options.tv_weight}, "dgi": {"flux": measurement.flux}}.get(options.method, {})
    estimate = getattr(reconstruct, METHODS[options.method])(patterns, measurement.coefficients, **extra).clamp(0, 1)
    psnr = -10 * (estimate - scene).square().mean().log10()
    summary = (
        f"{patterns.count} patterns ({100 * patterns.rate:.3g}%), {measurement.readings.shape[-1]} exposures, "
        f"{options.method}: PSNR {psnr:.1f} dB"
    )
    figure = simulation_figure(scene[0], patterns, measurement.readings[0, 0], estimate[0], summary)
    with atomic_write(out) as file:
        figure.savefig(file, format=out.suffix[1:].lower(), dpi=120)
    return summary


def _patterns(options: argparse.Namespace) -> "Patterns":
    from .. import physics

    if options.order and options.patterns not in ("hadamard", "dct", "dst"):
        raise ValueError("--order applies to hadamard, dct and dst patterns only")
    if options.patterns in FAMILIES:
        settings = {"count": options.count} if options.count is not None else {"rate": options.rate}
        settings |= {"order": options.order} if options.order else {}
        size = options.size[0] if len(options.size) == 1 else tuple(options.size)
        patterns = getattr(physics, FAMILIES[options.patterns])(size, **settings)
    elif options.patterns.lower().endswith(".npy"):
        patterns = physics.Custom(options.patterns)
    else:
        raise ValueError(f"--patterns must be one of {', '.join(FAMILIES)}, or a .npy file; got {options.patterns!r}")
    if options.dither is not None:
        patterns = physics.Dithered(patterns, options.dither)
    return physics.Bayer(patterns) if options.colour else patterns
