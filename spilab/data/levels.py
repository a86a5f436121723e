"""Named degradation levels for super-resolution. They are set for a 128 x 128 pattern grid."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, Literal, get_args

from ..physics import Blur, Camera, Detector, Illumination, Optics

Level = Literal["clean", "mild", "medium", "severe", "blind"]
Degradation = Literal["illumination_blur", "detection_blur", "flicker", "jitter", "photons", "read_noise", "sampling"]
DEGRADATIONS: tuple[Degradation, ...] = get_args(Degradation)
ANY_ANGLE = (0.0, 180.0)

# `sampling` is the share of the patterns shown: 0.8 to 1 is 5% to 6.25% of a scene 4 times as wide as the grid.
_COLUMNS: dict[Degradation, tuple[Any, ...]] = {
    #                    mild, medium, severe, blind
    "illumination_blur": (
        Blur(0.5, 0.3, ANY_ANGLE),
        Blur(0.8, 0.5, ANY_ANGLE),
        Blur(1.2, 0.8, ANY_ANGLE),
        Blur((0.0, 1.4), (0.0, 1.1), ANY_ANGLE),
    ),
    "detection_blur": (Blur(1.0), Blur(2.0), Blur(3.0), Blur((0.0, 3.5))),
    "flicker": (0.00025, 0.00075, 0.0015, (0.0, 0.0025)),
    "jitter": (0.0004, 0.001, 0.002, (0.0, 0.0035)),
    "photons": (4000.0, 500.0, 125.0, (50.0, 500.0)),
    "read_noise": (1.0, 3.0, 6.0, (0.0, 10.0)),
    "sampling": (1.0, 0.9, 0.8, (0.8, 1.0)),
}
LEVELS: dict[str, dict[Degradation, Any]] = {"clean": {}} | {
    level: {name: values[column] for name, values in _COLUMNS.items()}
    for column, level in enumerate(("mild", "medium", "severe", "blind"))
}
BLIND_NOISE_SCALE = (0.0, 1.2)
SHARP_SHARE = 0.2  # of blind training batches have no blur, which three independent widths would almost never give


def degraded(camera: Camera, scale: int, level: Level, kept: Collection[Degradation]) -> Camera:
    """The camera, downsampling by `scale`, with the level's `kept` degradations in each part that it leaves unset."""
    if level not in LEVELS:
        raise ValueError(f"level must be one of {', '.join(LEVELS)}; got {level!r}")
    if camera.optics and camera.optics.downsample not in (1, scale):
        raise ValueError(
            f"camera.optics.downsample is {camera.optics.downsample}, but scale is {scale}: set scale only"
        )
    values = {name: value for name, value in LEVELS[level].items() if name in kept}

    def part(*names: Degradation) -> dict[str, Any]:
        return {name: values[name] for name in names if name in values}

    share = values.get("sampling", 1.0)
    rate = (share[0] / scale**2, share[1] / scale**2) if isinstance(share, tuple) else share / scale**2
    own_noise = camera.illumination or camera.detector or camera.noise_scale is not None
    return replace(
        camera,
        optics=replace(camera.optics or Optics(**part("illumination_blur", "detection_blur")), downsample=scale),
        illumination=camera.illumination or Illumination(**part("flicker", "jitter")),
        detector=camera.detector or Detector(**part("photons", "read_noise")),
        sampling_rate=camera.sampling_rate or (None if share == 1 else rate),
        noise_scale=BLIND_NOISE_SCALE if level == "blind" and not own_noise else camera.noise_scale,
    )
