"""What a file says of itself."""

from dataclasses import dataclass

from hydrotone.stream.recordings.pcm import Pcm


class UnreadableError(Exception):
    """One file cannot be used. The text gives the cause, to follow the file's name."""


@dataclass(frozen=True, slots=True)
class Header:
    rate: float | None  # None where the format has no place for it
    channels: int
    samples: int  # in each channel
    pcm: Pcm | None = None  # None where libsndfile decodes the samples
    comment: str = ""
    warning: str = ""  # damage that was worked around
