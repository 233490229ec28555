"""Worker processes with resource limits, and a pool of them."""
