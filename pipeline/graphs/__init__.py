"""Residue graphs, their spectra and their centralities."""
