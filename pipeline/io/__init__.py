"""Decompression, archives, and table readers and writers."""
