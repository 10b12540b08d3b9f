"""Listening: where a run's audio is to be had, and the clips that are made of it."""
