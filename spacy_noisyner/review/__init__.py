"""Reviewing sentences while a quick model learns from the answers."""
