"""Vessels: lines, propellers, broadband noise and bearings, gathered into passages.

Start at `watch`. Each second it gives what is heard to the passages of a `roster`, `by_lines` and `by_noise`.
`facts` works out what is told of a passage, and `recognition` knows its vessel again.
"""
