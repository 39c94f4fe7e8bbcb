"""Train on your own recordings, save the model, and diagnose new ones."""

from hfd_core.diagnoser.marking import blind, mark
from hfd_core.diagnoser.model import Diagnoser, load_diagnoser
from hfd_core.diagnoser.report import Report
from hfd_core.diagnoser.sizing import sized_method
from hfd_core.diagnoser.training import evaluate, train

__all__ = [
    "Diagnoser",
    "Report",
    "blind",
    "evaluate",
    "load_diagnoser",
    "mark",
    "sized_method",
    "train",
]
