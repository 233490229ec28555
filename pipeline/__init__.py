"""From structure files to stored domain assignments."""
