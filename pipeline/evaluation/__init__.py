"""Evaluation of methods on structures with known domains or solubilities."""
