"""spilab simulate."""

import argparse
from pathlib import Path

from .pattern_options import FAMILIES, METHODS, add_pattern_options, build_patterns


def run(command: str, args: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="spilab simulate",
        description="Draw a scene, the patterns, the readings and a reconstruction in one figure. "
        "A family has 128 px and a rate of 0.1 unless told.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    parser.add_argument("image", type=Path)
    parser.add_argument(
        "--out", type=Path, help="the figure: .png, .pdf or .svg; IMAGE-simulated.png here if not given"
    )
    add_pattern_options(parser)
    parser.set_defaults(patterns="hadamard")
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
    if options.patterns in FAMILIES:
        options.size, options.rate = options.size or [128], 0.1 if options.rate is None else options.rate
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
    from ..files import save_figure
    from ..images import open_image, to_array

    image = open_image(options.image, 3 if options.colour else 1)
    patterns = build_patterns(options)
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
    save_figure(out, figure, dpi=120)
    return summary
