"""Sorties of JSBSim's Boeing 737, with a pilot, faulty control runs and a flight recorder."""

from hfd_core.simulators.flight.batch import simulate
from hfd_core.simulators.flight.controls import STATES

__all__ = ["STATES", "simulate"]
