"""Assembly of the data that the API and the pages present."""
