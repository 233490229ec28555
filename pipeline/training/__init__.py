"""Training of the shipped models, from structures with known domains or solubilities."""
