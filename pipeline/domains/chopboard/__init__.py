"""The `chopboard` method: domains from a learned diffusion kernel."""
