"""DEMON: a propeller's rhythm, read from the envelope of its cavitation noise.

The module `envelope` is left out of these names, since it alone loads Numba.
"""

from hydrotone.algorithms.demon.propeller import Rates, propeller_rates
from hydrotone.algorithms.demon.spectrum import Modulation, modulation_spectrum

__all__ = ["Modulation", "Rates", "modulation_spectrum", "propeller_rates"]
