"""What makes labels: term lists and votes."""
