"""Arrays of hydrophones, and plane waves on them from plain equations."""

import numpy as np

SOUND_SPEED = 1500.0


def line(count, step=(1.5, 0, 0)):
    return np.arange(count)[:, None] * np.array(step, float)


def ring(count, radius_m):
    angle = 2 * np.pi * np.arange(count) / count
    return radius_m * np.column_stack([np.sin(angle), np.cos(angle), np.zeros(count)])


def cloud(count, radius_m):
    return np.random.default_rng(1).uniform(-radius_m, radius_m, (count, 3))


def lead_s(positions, bearing_deg, elevation_deg=0.0):
    """How much sooner each hydrophone hears a source than the array's centre does."""
    bearing, elevation = np.radians([bearing_deg, elevation_deg])
    east, north, up = (positions - positions.mean(axis=0)).T
    level = east * np.sin(bearing) + north * np.cos(bearing)
    return (level * np.cos(elevation) + up * np.sin(elevation)) / SOUND_SPEED


def turn_deg(a, b):
    return abs((a - b + 180) % 360 - 180)
