"""Vessels: lines, propellers, broadband noise and bearings, gathered into passages. Start at `watch`."""
