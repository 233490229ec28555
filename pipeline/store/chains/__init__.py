"""Persistence of entries, chains, their input files and the runs that read them."""
