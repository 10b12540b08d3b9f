"""Sparse Bayesian learning (SBL) of line spectra, after Shin, Hong, Lee and Choo, Sensors 21(17), 5827, 2021.

A snapshot y of N samples is modelled as A x + noise, where A[n, m] = exp(2 pi j n m / M) and x[m] has the variance
gamma[m]. Learning gamma from the snapshots drives it to zero except at the lines.
"""

from hydrotone.algorithms.sbl.batch import estimate
from hydrotone.algorithms.sbl.fit import Fit
from hydrotone.algorithms.sbl.sliding import Sliding, WindowFit

__all__ = ["Fit", "Sliding", "WindowFit", "estimate"]
