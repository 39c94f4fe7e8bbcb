"""Architecture search, by policy gradient or at random, over any space and any reward."""

from hfd_core.search.classifier import SearchedClassifier
from hfd_core.search.controller import Controller
from hfd_core.search.loop import Search, policy_search, random_search
from hfd_core.search.rewards import Survey, ValidationAccuracy, survey

__all__ = [
    "Controller",
    "Search",
    "SearchedClassifier",
    "Survey",
    "ValidationAccuracy",
    "policy_search",
    "random_search",
    "survey",
]
