"""The review use cases: building cases, and recording verdicts."""
