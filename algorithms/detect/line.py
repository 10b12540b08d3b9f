from dataclasses import dataclass

from hydrotone.algorithms.arrays import Array


@dataclass(slots=True)
class Line:
    """One measurement of something that may be a line."""

    frequency_hz: float
    power: float  # a full-scale sine has 1; summed over the channels
    snr: float  # over the noise power in 1 Hz
    score: float  # how far it stands over the noise, where 1 is the threshold for a new track
    method: str
    span_s: float  # of the audio behind it
    amplitudes: Array  # complex, snapshots by channels
    doubtful: bool = False  # it may be part of a neighbour, so a new track must wait for more evidence
    whole: "Line | None" = None  # for one of a pair: the two measured as one line


# With the default threshold, noise reaches these scores about once in 3,000 tests and once in a million.
HOLD_SCORE = 0.4  # enough to continue a track
RESUME_SCORE = 0.65  # enough to take one up again after a fade
