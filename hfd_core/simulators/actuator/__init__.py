"""An electromechanical actuator: controller, switching inverter, PMSM, screw and load."""

from hfd_core.simulators.actuator.batch import CHANNELS, CURRENTS, run, simulate
from hfd_core.simulators.actuator.identification import identify
from hfd_core.simulators.actuator.parameters import Drive, parameter_table
from hfd_core.simulators.actuator.trials import STATES, SWITCHES, OpenLoop, Sine, Trial
from hfd_core.simulators.actuator.variety import random_drives

__all__ = [
    "CHANNELS",
    "CURRENTS",
    "STATES",
    "SWITCHES",
    "Drive",
    "OpenLoop",
    "Sine",
    "Trial",
    "identify",
    "parameter_table",
    "random_drives",
    "run",
    "simulate",
]
