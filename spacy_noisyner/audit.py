"""The audit from Python. docs/audit.md describes it."""

from .evaluation.audit.findings import Finding, Mention, Sentence
from .evaluation.audit.groups import Group, NewTerm
from .evaluation.audit.result import Audit
from .workflows.audit import audit

__all__ = ["Audit", "Finding", "Group", "Mention", "NewTerm", "Sentence", "audit"]
