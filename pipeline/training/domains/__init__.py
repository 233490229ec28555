"""Training the `chopboard` method. It needs the `train` extra."""
