"""DEMON: a propeller's rhythm, read from the envelope of its cavitation noise."""

from hydrotone.algorithms.demon.envelope import Envelope, cavitation_band
from hydrotone.algorithms.demon.propeller import Rates, propeller_rates
from hydrotone.algorithms.demon.spectrum import Modulation, modulation_spectrum

__all__ = ["Envelope", "Modulation", "Rates", "cavitation_band", "modulation_spectrum", "propeller_rates"]
