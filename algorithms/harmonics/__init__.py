"""Harmonic families: which lines share a fundamental."""

from hydrotone.algorithms.harmonics.families import Families
from hydrotone.algorithms.harmonics.family import Family, Tone

__all__ = ["Families", "Family", "Tone"]
