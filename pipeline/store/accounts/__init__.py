"""Persistence of users, their credentials and their saved queries."""
