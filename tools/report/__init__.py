"""Figures of a deployment and of each passage, and the report that holds them. The display shows the same figures."""
