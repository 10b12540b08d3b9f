"""A run's results at any scale of time, for the display and the report.

A live stream's history and a stored run answer through one interface, `base.Results`.
"""
