"""Finding wrong labels, grouping them by string, and repairing them."""

from .auditing import audit
from .findings import Finding, Mention, Sentence
from .groups import Group, NewTerm
from .result import Audit

__all__ = ["Audit", "Finding", "Group", "Mention", "NewTerm", "Sentence", "audit"]
