"""Streaming rate changes, from the input rate down to the analysed band."""
