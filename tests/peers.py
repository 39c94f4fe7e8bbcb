"""The actuator's motor and inverter in motulator, for the tests and the benchmark."""

import numpy as np
from motulator.common.control import PWM
from motulator.drive import model
from motulator.drive.utils import SynchronousMachinePars


class OpenLoopControl:
    """Holds each voltage for ``holds`` half periods of the carrier, which motulator counts in."""

    def __init__(self, command, bus, period, holds):
        self.command, self.bus, self.period, self.holds = command, bus, period, holds
        self.calls, self.samples = 0, []

    def __call__(self, plant):
        tick, half = divmod(self.calls, self.holds)
        self.calls += 1
        if not half:
            self.samples.append([*plant.machine.meas_currents(), plant.mechanics.meas_speed()])
        voltage = self.command.voltage * np.exp(1j * self.command(np.array(tick * self.period)))
        return self.period / self.holds, PWM().duty_ratios(voltage, self.bus)

    def post_process(self):
        pass


def motulator_run(trial, duration, holds=2):
    """Three currents and the speed, once in each PWM period of the trial's drive."""
    d = trial.drive
    machine = SynchronousMachinePars(
        n_p=d.pole_pairs, R_s=d.resistance, L_d=d.inductance, L_q=d.inductance, psi_f=d.flux
    )
    load_torque = trial.load * d.lead / (2 * np.pi)
    plant = model.Drive(
        model.VoltageSourceConverter(d.bus_voltage),
        model.SynchronousMachine(machine),
        model.StiffMechanicalSystem(d.inertia, d.friction, lambda t: load_torque + 0 * t),
    )
    plant.pwm, plant.delay = model.CarrierComparison(), lambda duties: duties
    control = OpenLoopControl(trial.command, d.bus_voltage, 1 / d.pwm_frequency, holds)
    model.Simulation(plant, control).simulate(duration)
    return np.array(control.samples)[: round(duration * d.pwm_frequency)]
