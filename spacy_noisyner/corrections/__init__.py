"""Correction dictionaries: section 3.5 of the CCKS 2020 medical system's paper."""
