"""Scoring a classifier on a stream of moving objects."""

from dataclasses import dataclass, field

from ..physics import Motion
from ..physics.randomness import bounds, check_ranges


@dataclass(frozen=True)
class StreamTest:
    """After each evaluation, scenes of that split pass through the field and are classified from the stream.

    Args:
        motion: Speed and path. It replaces the camera's, whose light and detector stay.
        passes: Number of objects.
        spacing_px: From one object's centre to the next. None is 2.25 fields.
        beta: The streaming classifier's threshold factor.
    """

    motion: Motion = field(default_factory=lambda: Motion(0.21, radius_px=112))
    passes: int = 1000
    spacing_px: float | None = None
    beta: float = 1.25

    def __post_init__(self) -> None:
        check_ranges(self, "passes", "beta", low=1)
        check_ranges(self, "spacing_px", positive=True)
        low, high = bounds(self.motion.speed_px_per_exposure)
        if low <= 0 <= high:
            raise ValueError("a stream's motion.speed_px_per_exposure cannot be 0: its objects would never pass")
