"""The circuit: the laws joined into one set of differential equations."""

from typing import NamedTuple

import numpy as np

from hfd_core.simulators.compiled import law
from hfd_core.simulators.hydraulic import laws
from hfd_core.simulators.hydraulic.faults import Condition
from hfd_core.simulators.hydraulic.laws import Oil, circle, orifice_flow, pressure_rate
from hfd_core.simulators.hydraulic.parameters import Circuit, Pump
from hfd_core.simulators.hydraulic.units import ATMOSPHERE, BAR, L_PER_MIN, MM, PSI

# The state vector holds the cylinder, then a block for each supply. Green alone is a whole circuit.
POSITION, SPEED, PISTON_SIDE, ROD_SIDE = range(4)
OUTLET, MANIFOLD, RESERVOIR, SWASH, SECOND_SWASH = range(5)  # offsets within a block
GREEN, YELLOW, BLUE, ALL_STATES = 4, 8, 13, 18
GREEN_STATES = YELLOW

# The inputs: the valve's opening, then each pump's speed as a fraction of its rated speed.
PUMPS = ("green_engine", "yellow_engine", "yellow_electric", "blue_electric", "blue_turbine")
OPENING, GREEN_ENGINE, YELLOW_ENGINE, YELLOW_ELECTRIC, BLUE_ELECTRIC, BLUE_TURBINE = range(6)

_BLOCKS = np.array([GREEN, YELLOW, BLUE])
IS_PRESSURE = np.zeros(ALL_STATES, bool)
IS_PRESSURE[[PISTON_SIDE, ROD_SIDE, *(_BLOCKS + OUTLET), *(_BLOCKS + MANIFOLD)]] = True

# The size below which a state's error is judged absolutely rather than relatively.
SCALE = np.where(IS_PRESSURE, 0.1 * BAR, 1.0)
SCALE[[POSITION, SPEED]] = 0.01, 0.1
SCALE[_BLOCKS + RESERVOIR] = 1e-3

HEALTHY = Condition()


class Plant(NamedTuple):
    """All that stays constant through a run. Faults are green's; the other supplies are healthy."""

    circuit: Circuit
    condition: Condition
    green_oil: Oil
    clean_oil: Oil


class Flows(NamedTuple):
    """What green's flow meters read (m³/s)."""

    pump: float
    filter: float
    relief: float
    cylinder: float
    transfer: float


@law
def make_plant(circuit: Circuit, condition: Condition) -> Plant:
    green_oil = laws.oil_at(circuit.fluid, condition.temperature_c, condition.air_percent)
    clean_oil = laws.oil_at(circuit.fluid, condition.temperature_c, HEALTHY.air_percent)
    return Plant(circuit, condition, green_oil, clean_oil)


@law
def _pump(
    y: np.ndarray, dy: np.ndarray, at: int, slot: int, drive: float, pump: Pump, setting: float
) -> float:
    dy[at + slot] = laws.swash_rate(y[at + slot], y[at + OUTLET], setting, pump)
    return laws.pump_delivery(y[at + slot], drive, pump)


@law
def _supply(
    y: np.ndarray,
    dy: np.ndarray,
    at: int,
    delivery: float,
    taken: float,
    returned: float,
    circuit: Circuit,
    condition: Condition,
    oil: Oil,
) -> tuple[float, float, float]:
    """Pump outlet, check valve, filter and manifold. Users have ``taken`` and ``returned`` oil."""
    supply, rho = circuit.supply, oil.density
    outlet, manifold = y[at + OUTLET], y[at + MANIFOLD]
    tank = supply.reservoir_pressure + ATMOSPHERE

    leak = orifice_flow(outlet - tank, circle(condition.pump_leak_mm * MM), rho)
    past_check = max(outlet - manifold - supply.check_cracking, 0.0)
    filtered = orifice_flow(past_check, circle(condition.filter_mm * MM), rho)
    poppet = laws.relief_area(manifold - ATMOSPHERE, condition.relief_psi * PSI, supply)
    relief = orifice_flow(manifold - tank, poppet, rho)
    standing = supply.standing_leak * oil.fluidity * (manifold - tank)
    stored, compliance = laws.accumulator(manifold, supply)

    into_outlet = delivery - leak - filtered
    into_manifold = filtered - relief - standing - taken
    volume = supply.manifold_volume + stored
    dy[at + OUTLET] = pressure_rate(outlet, into_outlet, supply.outlet_volume, 0.0, 0.0, oil)
    dy[at + MANIFOLD] = pressure_rate(manifold, into_manifold, volume, 0.0, compliance, oil)
    dy[at + RESERVOIR] = leak + relief + standing + returned - delivery
    return delivery - leak, filtered, relief


@law
def _actuator(
    y: np.ndarray, dy: np.ndarray, opening: float, plant: Plant
) -> tuple[float, float, float]:
    """Servo valve and cylinder. Returns the flows taken, returned, and into the piston side."""
    cylinder, condition, oil = plant.circuit.cylinder, plant.condition, plant.green_oil
    x, v, p_a, p_b = y[POSITION], y[SPEED], y[PISTON_SIDE], y[ROD_SIDE]
    high = y[GREEN + MANIFOLD]
    tank = plant.circuit.supply.reservoir_pressure + ATMOSPHERE

    extending = opening >= 0
    edge = abs(opening) * circle(plant.circuit.valve.diameter)
    edge_and_port = laws.in_series(edge, circle(condition.valve_port_mm * MM))
    q_a = orifice_flow((high if extending else tank) - p_a, edge_and_port, oil.density)
    q_b = orifice_flow((tank if extending else high) - p_b, edge, oil.density)
    leak = condition.cylinder_leak_lpm_per_bar * L_PER_MIN / BAR * (p_a - p_b)

    area_a = circle(cylinder.bore)
    area_b = area_a - circle(cylinder.rod)
    volume_a = cylinder.dead_volume + area_a * x
    volume_b = cylinder.dead_volume + area_b * (cylinder.stroke - x)
    force = (
        area_a * (p_a - ATMOSPHERE)
        - area_b * (p_b - ATMOSPHERE)
        - cylinder.load * condition.load_factor
        - laws.friction(v, cylinder)
        + laws.stop_force(-x, -v, cylinder)
        - laws.stop_force(x - cylinder.stroke, v, cylinder)
    )
    dy[POSITION] = v
    dy[SPEED] = force / cylinder.mass
    dy[PISTON_SIDE] = pressure_rate(p_a, q_a - leak, volume_a, area_a * v, 0.0, oil)
    dy[ROD_SIDE] = pressure_rate(p_b, q_b + leak, volume_b, -area_b * v, 0.0, oil)
    return (q_a, -q_b, q_a) if extending else (q_b, -q_a, q_a)


@law
def rates(y: np.ndarray, inputs: np.ndarray, plant: Plant, dy: np.ndarray) -> Flows:
    """Write dy/dt into ``dy``, and return the measured flows."""
    circuit, condition = plant.circuit, plant.condition
    engine, electric = circuit.engine_pump, circuit.electric_pump
    to_green = 0.0
    if len(y) == ALL_STATES:
        green, yellow = y[GREEN + MANIFOLD], y[YELLOW + MANIFOLD]
        to_green = laws.transfer_flow(green, yellow, circuit.transfer_unit)
        to_yellow = laws.transfer_flow(yellow, green, circuit.transfer_unit)
        flow = _pump(y, dy, YELLOW, SWASH, inputs[YELLOW_ENGINE], engine, 1.0)
        flow += _pump(y, dy, YELLOW, SECOND_SWASH, inputs[YELLOW_ELECTRIC], electric, 1.0)
        _supply(y, dy, YELLOW, flow, -to_yellow, -to_yellow, circuit, HEALTHY, plant.clean_oil)
        flow = _pump(y, dy, BLUE, SWASH, inputs[BLUE_ELECTRIC], electric, 1.0)
        flow += _pump(y, dy, BLUE, SECOND_SWASH, inputs[BLUE_TURBINE], circuit.turbine_pump, 1.0)
        _supply(y, dy, BLUE, flow, 0.0, 0.0, circuit, HEALTHY, plant.clean_oil)

    taken, returned, into_cylinder = _actuator(y, dy, inputs[OPENING], plant)
    flow = _pump(y, dy, GREEN, SWASH, inputs[GREEN_ENGINE], engine, condition.setting_factor)
    pumped, filtered, relief = _supply(
        y, dy, GREEN, flow, taken - to_green, returned - to_green, circuit, condition,
        plant.green_oil,
    )  # fmt: skip
    return Flows(pumped, filtered, relief, into_cylinder, to_green)


def state_at_rest(plant: Plant, size: int) -> np.ndarray:
    """Pumps off, all oil at reservoir pressure, and the leg's weight on the lower stop."""
    cylinder = plant.circuit.cylinder
    gauge = plant.circuit.supply.reservoir_pressure
    y = np.zeros(ALL_STATES)
    y[IS_PRESSURE] = gauge + ATMOSPHERE
    weight = cylinder.load * plant.condition.load_factor - gauge * circle(cylinder.rod)
    y[POSITION] = -max(weight, 0.0) / cylinder.stop_stiffness
    return y[:size]
