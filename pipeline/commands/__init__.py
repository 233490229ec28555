"""Thin command-line adapters. Each imports its work when it runs, so that start-up stays short."""
