"""The live system: nodes as processes, the links between them, and their supervisor."""
