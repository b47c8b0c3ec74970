"""Distant supervision: term lists, their matches, and what the matches say about the list."""

from .labelling import label_texts
from .link_counts import LinkCounts
from .linking import TermIndex
from .matcher import TermMatcher
from .report import TermReport

__all__ = ["LinkCounts", "TermIndex", "TermMatcher", "TermReport", "label_texts"]
