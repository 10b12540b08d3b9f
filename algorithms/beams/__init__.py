"""The detector on an array: lines in adaptive beams, and sources followed in bearing.

A slowness is the unit vector toward a source (east, north, up). A fitted one may be a little longer or shorter, and
its part along an axis on which the array has no extent means nothing.
"""
