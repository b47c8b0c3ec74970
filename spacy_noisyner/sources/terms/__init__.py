"""Distant supervision: term lists, their matches, and what the matches say about the list."""

from .labelling import label_texts
from .matcher import TermMatcher
from .report import TermReport

__all__ = ["TermMatcher", "TermReport", "label_texts"]
