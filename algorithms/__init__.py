"""Signal processing: arrays in, arrays out. Audio is samples by channels."""
