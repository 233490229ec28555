"""Structure files as chains of arrays, with their secondary structure and accessibility."""
