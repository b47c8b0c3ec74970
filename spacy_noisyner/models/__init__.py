"""The networks, in plain PyTorch, and their registered architectures."""
