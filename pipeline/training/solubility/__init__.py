"""The solubility models."""
