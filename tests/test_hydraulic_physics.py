"""The simulator against closed forms, conservation, and SciPy."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.optimize import brentq

from hfd_core.runs import describe
from hfd_core.simulators import hydraulic
from hfd_core.simulators.hydraulic import (
    FAULTS,
    NUISANCE,
    SCENARIOS,
    SENSORS,
    Circuit,
    Condition,
    Cylinder,
    Scenario,
    Supply,
    TransferUnit,
    laws,
)
from hfd_core.simulators.hydraulic import equations as eq
from hfd_core.simulators.hydraulic.batch import trace
from hfd_core.simulators.hydraulic.reference import relative_error, with_scipy

ATM, PSI = 101_325, 6894.757
RHO, BETA, TANK = 1000, 1.5e9, 50 * PSI  # at 40 °C
A, B = np.pi / 4 * 0.08**2, np.pi / 4 * (0.08**2 - 0.045**2)
AT_40 = Condition(temperature_c=40.0, cylinder_leak_lpm_per_bar=0.0)


def with_every_sensor(scenario):
    scenario = SCENARIOS[scenario] if isinstance(scenario, str) else scenario
    present = [name for name, (_, column) in SENSORS.items() if column < scenario.state_size]
    return replace(scenario, channels=present)


def one(scenario, condition=AT_40, **options):
    """Every sensor of one run, by name."""
    runs = hydraulic.run(with_every_sensor(scenario), {"run": condition}, **options)
    return runs[0].drop_vars("unit").astype(float).to_dataset("channel")


def conditions_of(runs):
    return [Condition(*row) for row in describe(runs)[list(Condition._fields)].values.tolist()]


def liquid_share(p, air_percent):
    """Of a unit volume at the absolute pressure p: Hooke's law and Boyle's."""
    return 1 / (1 / (1 + (p - ATM) / BETA) + air_percent / (100 - air_percent) * ATM / p)


def test_orifice_is_bernoullis_and_laminar_near_zero():
    for dp in (20e5, -200e5):
        expected = np.sign(dp) * 0.7 * 1e-5 * np.sqrt(2 * abs(dp) / RHO)
        assert laws.orifice_flow(dp, 1e-5, RHO) == pytest.approx(expected, rel=1e-3)
    assert laws.orifice_flow(20.0, 1e-5, RHO) == pytest.approx(
        2 * laws.orifice_flow(10.0, 1e-5, RHO)
    )


def test_filter_and_pump_follow_their_curves_in_a_run():
    at = one("landing-gear", AT_40._replace(filter_mm=3.5, pump_leak_mm=1.0)).sel(time=6)
    area = np.pi / 4 * np.array([3.5e-3, 1e-3]) ** 2
    drops = 1e5 * np.array(
        [at.pump_pressure - at.filter_pressure - 0.5, at.pump_pressure - TANK / 1e5]
    )
    filtered, leak = 6e4 * 0.7 * area * np.sqrt(2 * drops / RHO)
    assert at.filter_flow == pytest.approx(filtered, rel=1e-3)
    droop = 150 * (filtered + leak) / 50
    assert at.pump_pressure == pytest.approx((3000 - droop) * PSI / 1e5, abs=0.02)


def test_accumulator_gives_the_oil_that_its_gas_law_says():
    run = one(Scenario(25, pumps={"green_engine": [(0, 1), (1, 0)]})).sel(time=slice(6, None))
    p = run.filter_pressure.values * 1e5 + ATM
    assert p[-1] > 1885 * PSI + 5e5
    assert not run.filter_flow.any()
    drained = np.trapezoid(0.01 / 6e4 / 1e5 * (p - ATM - TANK), run.time)
    gas = 2.62e-3 * ((1885 * PSI + ATM) / p) ** (1 / 1.4)
    held = (2e-3 + 2.62e-3 - gas) * liquid_share(p, 0.2)
    assert drained == pytest.approx(held[0] - held[-1], rel=1e-3)


@pytest.mark.parametrize(("time", "sign"), [(5.5, 1), (13, -1)])
@pytest.mark.parametrize("port_mm", [6.0, 3.0])
def test_steady_piston_speed(time, sign, port_mm):
    at = one("landing-gear", AT_40._replace(valve_port_mm=port_mm)).sel(time=time)
    high, edge, port = (
        at.filter_pressure.item() * 1e5,
        0.8 * np.pi / 4 * 2.5e-3**2,
        np.pi / 4e6 * port_mm**2,
    )

    def net_force(speed):
        drop_a = RHO / 2 * (A * speed / 0.7) ** 2 * (edge**-2 + port**-2)
        drop_b = RHO / 2 * (B * speed / 0.7 / edge) ** 2
        p_a, p_b = (high - drop_a, TANK + drop_b) if sign > 0 else (TANK + drop_a, high - drop_b)
        return sign * (p_a * A - p_b * B - 25e3) - 1e3 - 40e3 * speed

    # The closed form leaves out the oil's compression, which is under 1%.
    assert at.speed == pytest.approx(sign * 1e3 * brentq(net_force, 0, 1), rel=0.012)


@pytest.mark.parametrize("air", [0.001, 5.0, 15.0])
def test_natural_frequency_of_the_oil_column(air):
    """The valve shuts gently in mid-stroke, and the leg rings on the trapped oil."""
    circuit = Circuit(cylinder=Cylinder(dry_friction=0, viscous_friction=0))
    scenario = Scenario(16, [(0, 0.8), (2, 0.02), (12, 0)], rate=2000)
    run = one(scenario, AT_40._replace(air_percent=air), circuit=circuit).sel(time=slice(13, None))
    rising = run.time[1:].values[np.diff(np.sign(run.speed)) > 0]
    x = run.position.mean().item() / 1e3
    stiffness = 0
    for area, length, gauge in [(A, x, run.cylinder_pressure), (B, 0.35 - x, run.rod_pressure)]:
        p = gauge.mean().item() * 1e5 + ATM
        bubbles = air / (100 - air) * ATM / p
        modulus = (1 + bubbles) / (1 / BETA + bubbles / p)
        stiffness += modulus * area**2 / (0.3e-3 + area * length)
    expected = np.sqrt(stiffness / 15_300) / (2 * np.pi)
    assert 1 / np.diff(rising).mean() == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("name", SCENARIOS)
def test_each_supply_conserves_its_own_oil(name):
    scenario = SCENARIOS[name]
    everything = hydraulic.with_faults(AT_40, **dict.fromkeys(FAULTS, 0.8))
    for condition in (AT_40, everything):
        y = trace(scenario, condition, Circuit()).T
        for at in (eq.GREEN, eq.YELLOW, eq.BLUE) if "engine" in name else [eq.GREEN]:
            air = condition.air_percent if at == eq.GREEN else 0.2
            manifold = y[at + eq.MANIFOLD]
            stored = [laws.accumulator(p, Supply())[0] for p in manifold]
            chambers = [(y[at + eq.OUTLET], 0.8e-3), (manifold, np.add(2e-3, stored))]
            if at == eq.GREEN:
                x = y[eq.POSITION]
                chambers += [
                    (y[eq.PISTON_SIDE], 3e-4 + A * x),
                    (y[eq.ROD_SIDE], 3e-4 + B * (0.35 - x)),
                ]
            total = y[at + eq.RESERVOIR] + sum(v * liquid_share(p, air) for p, v in chambers)
            assert np.ptp(total) < 1e-6  # a millilitre, where litres move
        assert np.ptp(y[eq.GREEN + eq.RESERVOIR]) > 3e-4


def test_pressures_are_physical_at_every_corner_of_the_ranges():
    ranges = {f.parameter: (f.healthy[0], f.faulty[1]) for f in FAULTS.values()}
    for name, reach in NUISANCE.items():
        ranges[name] = [getattr(Condition(), name) + 3 * sign * reach for sign in (-1, 1)]
    corners = [dict(zip(ranges, corner, strict=True)) for corner in product(*ranges.values())]
    conditions = {str(i): Condition(**corner) for i, corner in enumerate(corners)}
    pressures = ["pump_pressure", "filter_pressure", "cylinder_pressure", "rod_pressure"]
    for scenario in ("landing-gear", "noise-study"):
        sparse = replace(SCENARIOS[scenario], rate=20, channels=[*pressures, "position"])
        runs = hydraulic.run(sparse, conditions)
        assert np.isfinite(runs).all()
        assert runs.sel(channel=pressures).min() > -ATM / 1e5
        assert runs.sel(channel="filter_pressure").max() < 3400 * PSI / 1e5
        assert runs.sel(channel=pressures).max() < 500  # the rod side can intensify the supply
        assert -3 < runs.sel(channel="position").min() < runs.sel(channel="position").max() < 353


@pytest.mark.parametrize("name", SCENARIOS)
def test_every_channel_agrees_with_scipy(name):
    scenario = with_every_sensor(name)
    runs = hydraulic.simulate(
        scenario, 1, 7, states=["healthy", *FAULTS, "+".join(FAULTS)], spread=2
    )
    for signals, condition in zip(runs.values, conditions_of(runs), strict=True):
        assert relative_error(signals, with_scipy(scenario, condition)).max() < 1e-3


def test_transfer_unit_restores_green_and_passes_no_more_power_than_it_takes():
    run = one("engine-out")
    idle = run.sel(time=24)
    assert idle.filter_pressure == pytest.approx(idle.yellow_pressure - 34.47, abs=1)
    assert run.position[-1] > 345
    without = one("engine-out", circuit=Circuit(transfer_unit=TransferUnit(gain=0)))
    assert without.filter_pressure[-1] < 10
    assert without.position.max() < 175
    low, high = 160e5, 200e5
    given, taken = (laws.transfer_flow(*p, TransferUnit()) for p in [(low, high), (high, low)])
    assert 0 < given * low < -taken * high


def test_transfer_unit_also_runs_from_green_to_yellow():
    end = one(Scenario(10, pumps={"green_engine": [(0, 1)], "yellow_engine": []})).isel(time=-1)
    assert end.transfer_flow < 0
    assert end.yellow_pressure == pytest.approx(end.filter_pressure - 34.47, abs=1)


def test_turbine_holds_blue_with_both_engines_out():
    run = one("both-engines-out") * 1e5 / PSI
    assert run.blue_pressure[0] == pytest.approx(3000, rel=0.02)
    assert run.blue_pressure.sel(time=slice(25, None)).values == pytest.approx(2500, rel=0.02)
    assert max(run.filter_pressure[-1], run.yellow_pressure[-1]) < 100
