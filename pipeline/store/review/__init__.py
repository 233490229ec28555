"""Queries of cases, verdicts and search, for the curators' pages."""
