"""The physical laws, one short function each. SI units; pressures are absolute.

A flow is the volume that its liquid would fill at atmospheric pressure. Flows then add up at every
junction, whatever the pressure and however much air they carry.
"""

from math import exp, pi, sqrt
from typing import NamedTuple

from hfd_core.simulators.compiled import law
from hfd_core.simulators.hydraulic.parameters import Cylinder, Fluid, Pump, Supply, TransferUnit
from hfd_core.simulators.hydraulic.units import ATMOSPHERE, BAR

C_D = 0.7  # discharge coefficient of a sharp orifice
DP_LAMINAR = 0.5 * BAR  # below this drop an orifice is laminar
DP_LIFT = 2 * BAR  # an accumulator's bladder leaves its seat over this range
V_SLIP = 2e-3  # m/s over which dry friction changes sign


class Oil(NamedTuple):
    """The fluid as it is on one run."""

    density: float
    bulk_modulus: float
    fluidity: float  # viscosity at 40 °C over the present viscosity
    air: float  # volume of air to each volume of liquid, at atmospheric pressure


@law
def oil_at(fluid: Fluid, temperature_c: float, air_percent: float) -> Oil:
    """Each kelvin takes 0.08% off the density, 0.4% off the stiffness, 1.8% off the viscosity."""
    warming = temperature_c - 40.0
    return Oil(
        fluid.density * (1 - 0.0008 * warming),
        fluid.bulk_modulus * (1 - 0.004 * warming),
        exp(0.018 * warming),
        air_percent / (100 - air_percent),
    )


@law
def liquid_content(p: float, oil: Oil) -> tuple[float, float]:
    """Liquid held by a unit volume of oil and air, and its slope with pressure (1/Pa).

    Their ratio is the effective bulk modulus. Bubbles are small, so their air stays isothermal.
    """
    p = max(p, 1.0)  # expanding air keeps p above zero, but a solver's trial step may not
    liquid = 1 / (1 + (p - ATMOSPHERE) / oil.bulk_modulus)
    air = oil.air * ATMOSPHERE / p
    content = 1 / (liquid + air)
    return content, content * content * (liquid * liquid / oil.bulk_modulus + air / p)


@law
def pressure_rate(
    p: float, inflow: float, volume: float, growth: float, compliance: float, oil: Oil
) -> float:
    """Continuity (Pa/s) in a chamber that grows at ``growth`` and yields by ``compliance``."""
    content, slope = liquid_content(p, oil)
    return (inflow - content * growth) / (volume * slope + content * compliance)


@law
def circle(diameter: float) -> float:
    """Area (m²)."""
    return pi / 4 * diameter * diameter


@law
def orifice_flow(dp: float, area: float, rho: float) -> float:
    """Flow (m³/s) through a sharp orifice, laminar near dp = 0 so that the slope stays finite."""
    return C_D * area * sqrt(2 / rho) * dp / sqrt(sqrt(dp * dp + DP_LAMINAR * DP_LAMINAR))


@law
def in_series(first: float, second: float) -> float:
    """The one area that passes the same turbulent flow as two orifices in a row."""
    return first * second / sqrt(first * first + second * second) if first > 0 else 0.0


@law
def saturate(fraction: float) -> float:
    return min(max(fraction, 0.0), 1.0)


@law
def swash_rate(swash: float, p: float, setting_factor: float, pump: Pump) -> float:
    """The compensator (1/s): no stroke at the setting, full stroke one droop below, with a lag."""
    wanted = saturate((pump.setting * setting_factor + ATMOSPHERE - p) / pump.droop)
    return (wanted - swash) / pump.lag


@law
def pump_delivery(swash: float, drive: float, pump: Pump) -> float:
    """Flow (m³/s) of a pump that turns at the fraction ``drive`` of its rated speed."""
    return swash * pump.displacement * drive * pump.speed


@law
def relief_area(dp: float, cracking: float, supply: Supply) -> float:
    """Opening (m²) of a spring-loaded poppet."""
    return circle(supply.relief_diameter) * saturate((dp - cracking) / supply.relief_range)


@law
def accumulator(p: float, supply: Supply) -> tuple[float, float]:
    """Oil volume (m³) and compliance (m³/Pa), from p Vⁿ = constant. Empty below the precharge."""
    precharge = supply.precharge + ATMOSPHERE
    lifted = saturate(0.5 + (p - precharge) / DP_LIFT)
    p_gas = p if lifted == 1 else precharge + DP_LIFT * lifted * lifted / 2
    gas = supply.accumulator_volume * (precharge / p_gas) ** (1 / supply.gas_exponent)
    return supply.accumulator_volume - gas, lifted * gas / (supply.gas_exponent * p_gas)


@law
def transfer_flow(p: float, other: float, unit: TransferUnit) -> float:
    """Flow (m³/s) that the transfer unit moves from a side's own reservoir to its manifold.

    The higher side drives the motor, so its flow is negative. No oil crosses over.
    """
    swept = unit.gain * max(abs(other - p) - unit.threshold, 0.0)
    return unit.efficiency * swept if p < other else -swept


@law
def friction(v: float, cylinder: Cylinder) -> float:
    """Dry and viscous friction (N), along the motion."""
    return cylinder.dry_friction * v / sqrt(v * v + V_SLIP * V_SLIP) + cylinder.viscous_friction * v


@law
def stop_force(depth: float, closing_speed: float, cylinder: Cylinder) -> float:
    """An end stop (N). Its damping grows with depth, so it starts from zero and never pulls."""
    damping = max(1 + cylinder.stop_damping * closing_speed, 0.0)
    return cylinder.stop_stiffness * max(depth, 0.0) * damping
