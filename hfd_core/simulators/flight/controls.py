"""From the pilot's hand to a control surface. Travels are shares of the full travel, ±1."""

from dataclasses import dataclass

SURFACES = ("elevator", "aileron", "rudder")
KINDS = ("gain_loss", "backlash", "jam")
STATES = ("healthy", *(f"{surface}_{kind}" for surface in SURFACES for kind in KINDS))

RIGGING = 0.015  # standard deviation of a healthy gain
STRETCH = 0.1 / 15e3  # per Pa: air loads cost a tenth of the travel at 300 knots
WORST_GAIN_LOSS = 0.3
WORST_BACKLASH = 0.04  # the whole width of the play


@dataclass
class ControlRun:
    """The cables and rods of one surface. ``position`` is where the far end of any play rests."""

    gain: float
    backlash: float = 0.0
    jammed: bool = False
    position: float = 0.0

    def move(self, control: float, dynamic_pressure: float, damper: float = 0.0) -> float:
        """The surface's travel from its trim. The yaw damper acts at the surface's end."""
        if self.jammed:
            return 0.0
        half = self.backlash / 2
        self.position = min(max(self.position, control - half), control + half)
        return self.gain * self.position / (1 + STRETCH * dynamic_pressure) + damper


def control_run(surface: str, faults: list[str], severity: float, rigging: float) -> ControlRun:
    """``rigging`` is this aircraft's healthy gain. A jam has no degrees."""
    lost = WORST_GAIN_LOSS * severity * (f"{surface}_gain_loss" in faults)
    backlash = WORST_BACKLASH * severity * (f"{surface}_backlash" in faults)
    return ControlRun(rigging * (1 - lost), backlash, f"{surface}_jam" in faults)
