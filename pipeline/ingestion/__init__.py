"""The write use cases: reading sources, resolving conflicts, and refreshing what is derived."""
