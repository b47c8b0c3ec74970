"""The jobs behind `api` and the commands, and the parts that they share."""
