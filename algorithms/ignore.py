"""Frequencies that the user does not want reported."""

from collections.abc import Iterable

_DRIFT = 0.0015  # mains, and the motors on it, wander by about 0.1 %
_TYPED_HZ = 0.5  # a single frequency is often rounded to whole hertz
_MEASURED_HZ = 0.2
_WIDEST_TOOTH = 0.1  # of a comb's spacing, each side: or high harmonics would cover everything


class Ignored:
    """Rules in Hz: a frequency (`120`), a range (`49-51`), or every multiple of a frequency (`50x`)."""

    def __init__(self, rules: Iterable[str]) -> None:
        self._combs_hz: list[float] = []
        self._ranges_hz: list[tuple[float, float]] = []
        for rule in rules:
            low, _, high = rule.partition("-")
            if rule.endswith("x"):
                self._combs_hz.append(float(rule[:-1]))
            elif high:
                self._ranges_hz.append((float(low), float(high)))
            else:
                self._ranges_hz.append((float(low) * (1 - _DRIFT) - _TYPED_HZ, float(low) * (1 + _DRIFT) + _TYPED_HZ))

    def covers(self, frequency_hz: float) -> bool:
        """Whether a rule names this frequency, allowing for drift."""
        in_range = any(low_hz <= frequency_hz <= high_hz for low_hz, high_hz in self._ranges_hz)
        return in_range or any(_is_on_comb(frequency_hz, spacing_hz) for spacing_hz in self._combs_hz)


def _is_on_comb(frequency_hz: float, spacing_hz: float) -> bool:
    tooth_hz = spacing_hz * max(round(frequency_hz / spacing_hz), 1)
    return abs(frequency_hz - tooth_hz) <= min(_MEASURED_HZ + _DRIFT * tooth_hz, _WIDEST_TOOTH * spacing_hz)


MAINS = Ignored(("50x", "60x"))
