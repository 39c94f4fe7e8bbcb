"""Train on your own recordings, save the model, and diagnose new ones."""

from hfd_core.diagnoser.model import Diagnoser, load_diagnoser
from hfd_core.diagnoser.training import Report, evaluate, train

__all__ = ["Diagnoser", "Report", "evaluate", "load_diagnoser", "train"]
