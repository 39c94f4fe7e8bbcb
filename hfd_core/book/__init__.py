"""Executing chapters, building the site, and what a chapter uses to report."""

from hfd_core.book.chapter import Chapter, say

__all__ = ["Chapter", "say"]
