"""The web service: pages and the API."""
