"""Executing chapters, building the site, and what a chapter uses to report."""

from hfd_core.book.chapter import Chapter, say
from hfd_core.book.exercises import check

__all__ = ["Chapter", "check", "say"]
