"""The `noisyner` command: each file parses one command's arguments and prints its result."""
