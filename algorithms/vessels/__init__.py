"""Vessel events: lines and the broadband level, told as passages with a start and an end."""

from hydrotone.algorithms.vessels.passage import VesselEvent
from hydrotone.algorithms.vessels.watch import Vessels

__all__ = ["VesselEvent", "Vessels"]
