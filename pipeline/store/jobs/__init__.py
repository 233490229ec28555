"""Persistence of jobs and submissions."""
