"""Objects that pass through the field one after another while the pattern sequence loops."""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from .camera import Camera
from .motion import Motion
from .numerics import check_scenes, chunk_length, no_autocast, widen
from .patterns import Patterns
from .randomness import Draws
from .schemes import SCHEMES

MOST_READINGS = 10**8
GAP = 0.25  # between one object leaving the field and the next entering it, in field widths


@dataclass(frozen=True)
class Stream:
    """Attributes:
    readings: (time,), starting with the sequence's first exposure.
    passes: (objects, 2): the first reading with each object's frame in the field, and the one after its last.
    """

    readings: Tensor
    passes: Tensor


def simulate_stream(
    objects: Tensor,
    patterns: Patterns,
    camera: Camera,
    spacing_px: float | None = None,
    generator: torch.Generator | None = None,
) -> Stream:
    """The readings as objects (n, channel, H, W) on a dark background cross the field, moving between exposures.

    `camera.motion` gives the speed and the path. Ranges of the speed, the light and the detector are drawn once for the
    stream, and others once an object. `spacing_px` is from centre to centre, 2.25 fields by default.
    """
    check_scenes(objects)
    size, device = (objects.shape[2], objects.shape[3]), objects.device
    camera.check(patterns, size)
    once = Draws(1, device, generator)
    speed = float(once.value(camera.motion.speed_px_per_exposure)) if camera.motion else 0.0
    reach = max(size)
    spacing_px = (2 + GAP) * reach if spacing_px is None else spacing_px
    if not speed or not len(objects) or camera.sampling_rate is not None:
        raise ValueError("a stream needs objects, a motion whose speed_px_per_exposure is not 0, and no sampling_rate")
    if not spacing_px >= 2 * reach:
        raise ValueError(
            f"spacing_px must be at least {2 * reach}, so that one object is in view at a time; got {spacing_px}"
        )
    scheme, motion = (
        SCHEMES[camera.scheme],
        replace(camera.motion or Motion(), speed_px_per_exposure=speed, offset_px=0.0),
    )
    count, slot = scheme.count(patterns), spacing_px / abs(speed)
    if slot * len(objects) > MOST_READINGS:
        raise ValueError(
            f"the stream would hold {slot * len(objects):.3g} readings, and at most {MOST_READINGS:,} are allowed"
        )
    camera = replace(camera, motion=replace(motion, background="black"))
    # Keyframes cover the time in view; on a disk a turned object's corners stay a little longer.
    seen = min(slot, (2 + GAP) * reach / abs(speed))
    keyframes = max(2, camera.keyframes(math.ceil(seen) + 1))
    times = torch.linspace(-seen / 2, seen / 2, keyframes)

    with no_autocast(device):
        pieces, white = [], objects.new_zeros((), dtype=torch.float32)
        length = chunk_length(keyframes * objects[0].numel(), device)
        for first in range(0, len(objects), length):
            part = widen(objects[first : first + length])
            scenes = camera.render(
                part, camera.draw(Draws(len(part), device, generator), size, times), range(keyframes)
            )
            table = scheme.expose(patterns, scenes.flatten(0, 1))
            if table.shape[1] != 1:
                raise ValueError(
                    f"a stream has one detector: use grey objects or Bayer patterns; got {table.shape[1]} channels"
                )
            white = white.maximum(patterns.flux(scenes.flatten(0, 1)).max())
            ticks = torch.arange(math.ceil(first * slot), math.ceil((first + len(part)) * slot), device=device)
            pieces.append(_look_up(table.view(len(part), keyframes, count), ticks, first, slot, seen))
        readings = torch.cat(pieces).clamp(min=0)
        # The looping sequence ends on a whole cycle, in the dark.
        readings = torch.nn.functional.pad(readings, (0, -len(readings) % count)).view(1, 1, -1)
        ticks = torch.arange(readings.shape[2], device=device).view(1, 1, -1)
        readings = camera.detect(readings, patterns, ticks, white.view(1, 1, 1), once)
    centres = (torch.arange(len(objects), dtype=torch.float64)[:, None] + 0.5) * slot
    return Stream(readings.flatten(), (centres + torch.tensor([-reach, reach]) / abs(speed)).ceil().long())


def _look_up(table: Tensor, ticks: Tensor, first: int, slot: float, seen: float) -> Tensor:
    """Each tick's reading, between two keyframes of the table (objects, keyframes, exposures)."""
    objects, keyframes, count = table.shape
    time = ticks.double() - first * slot
    index = (time / slot).long().clamp(0, objects - 1)
    position = ((time - (index + 0.5) * slot) / seen + 0.5) * (keyframes - 1)
    before = position.long().clamp(0, keyframes - 2)
    at = (index * keyframes + before) * count + ticks % count
    readings = table.take(at).lerp(table.take(at + count), (position - before).to(table.dtype))
    return readings * ((position >= 0) & (position <= keyframes - 1))
