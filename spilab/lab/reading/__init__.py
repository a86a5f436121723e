"""Instrument files as named arrays. It needs no torch."""

from .files import read_recording
from .recording import Recording

__all__ = ["Recording", "read_recording"]
