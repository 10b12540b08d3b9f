"""From sub-band audio to lines: measurements of one moment, which `tracking` then joins over time."""
