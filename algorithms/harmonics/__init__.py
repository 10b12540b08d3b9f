"""Harmonic families: which lines share a fundamental."""

from hydrotone.algorithms.harmonics.families import Families, Family

__all__ = ["Families", "Family"]
