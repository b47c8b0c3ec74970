"""Scores. Nothing here uses torch."""
