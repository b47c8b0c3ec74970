"""The names of what a finished run leaves in its folder."""

MODEL = "model-best"
CONFIG = "config.cfg"
METRICS = "metrics.jsonl"
PROBABILITIES = "train-probabilities.safetensors"
SUMMARY = "summary.json"
REPORT = "report.html"
