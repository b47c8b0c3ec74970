"""A run is a list of phases. `scdl.py` is Algorithm 1 of the SCDL paper, and `run.py` steps it."""
