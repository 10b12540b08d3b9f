"""Live streams at the command line: starting their nodes, and watching them in a terminal."""
