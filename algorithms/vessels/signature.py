"""What is kept of a passage, to know its vessel again."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Signature:
    """Frequencies are as they were at the closest point, where there is no Doppler shift. None is unknown."""

    lines_hz: list[float]  # rising
    lines_db: list[float]  # the level of each, re a full-scale sine
    fundamental_hz: float | None = None
    shaft_hz: float | None = None
    blades: int | None = None
    rtfm_db: list[float] = field(default_factory=list)  # the `spectrum` of its RTFM features
    rtfm_band_hz: list[float] = field(default_factory=list)  # the middles of their first and last band
