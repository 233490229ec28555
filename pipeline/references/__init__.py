"""Published domain definitions, and their placement on coordinates."""
