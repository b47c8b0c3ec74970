"""Label states, alignment, readers and writers."""
