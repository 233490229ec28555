"""The solubility paper's analysis."""
