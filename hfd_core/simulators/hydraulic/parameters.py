"""The circuit's design, in SI units. Pressures are gauge. Each field says where it comes from."""

from typing import Annotated, Any, NamedTuple, get_type_hints

import pandas as pd

from hfd_core import checks
from hfd_core.simulators.hydraulic.units import BAR, BY_NAME, CM3, L_PER_MIN, LITRE, MM, PSI

PLAUSIBLE = 50  # a value further than this factor from its default is in the wrong unit


class Note(NamedTuple):
    """A parameter's unit for display, the reason for its value, and its limits in SI."""

    unit: str
    reason: str = ""
    source: str = "ours"
    high: float = float("inf")
    may_be_zero: bool = False


def published(unit: str) -> Note:
    return Note(unit, "", source="Table 1")


class Fluid(NamedTuple):
    """The hydraulic fluid at 40 °C, without air."""

    density: Annotated[float, Note("kg/m³", "phosphate ester, as airliners use")] = 1000.0
    bulk_modulus: Annotated[float, Note("GPa", "usual for such a fluid")] = 1.5e9


class Pump(NamedTuple):
    """A pressure-compensated piston pump. The defaults are an engine-driven one's."""

    speed: Annotated[float, published("r/min")] = 5000 / 60
    setting: Annotated[float, published("psi")] = 3000 * PSI
    displacement: Annotated[
        float,
        Note("cm³/rev", "engine: twice the cylinder's demand; others: half the engine's flow"),
    ] = 10 * CM3
    droop: Annotated[float, Note("psi", "5% from no flow to full flow")] = 150 * PSI
    lag: Annotated[float, Note("s", "a compensator strokes in tens of milliseconds")] = 0.03


class Supply(NamedTuple):
    """What each of the three supplies has besides its pumps."""

    reservoir_pressure: Annotated[float, published("psi")] = 50 * PSI
    accumulator_volume: Annotated[float, published("L")] = 2.62 * LITRE
    precharge: Annotated[float, published("psi")] = 1885 * PSI
    gas_exponent: Annotated[float, Note("", "nitrogen, too fast to shed heat", high=2)] = 1.4
    outlet_volume: Annotated[float, Note("L", "4 m of 16 mm pipe from the pump")] = 0.8 * LITRE
    manifold_volume: Annotated[float, Note("L", "10 m of 16 mm pipe to the valve")] = 2 * LITRE
    check_cracking: Annotated[float, Note("bar", "a light spring", may_be_zero=True)] = 0.5 * BAR
    relief_diameter: Annotated[float, Note("mm", "passes more than the pump gives")] = 4 * MM
    relief_range: Annotated[float, Note("psi", "fully open 10% above cracking")] = 340 * PSI
    standing_leak: Annotated[
        float, Note("L/min/bar", "2 L/min through other users' idle valves", may_be_zero=True)
    ] = 0.01 * L_PER_MIN / BAR


class Valve(NamedTuple):
    """A four-way servo valve with matched edges and no overlap."""

    diameter: Annotated[float, Note("mm", "at 80% open, a stroke takes most of its slot")] = (
        2.5 * MM
    )
    travel_time: Annotated[float, Note("s", "a soft shift, against shocks")] = 0.1


class Cylinder(NamedTuple):
    """A single-rod cylinder that lifts a landing-gear leg as it extends."""

    bore: Annotated[float, Note("mm", "a standard size; stalls at four times the load")] = 80 * MM
    rod: Annotated[float, Note("mm", "a standard rod for that bore")] = 45 * MM
    stroke: Annotated[float, Note("mm", "a quarter turn of a 250 mm crank")] = 350 * MM
    dead_volume: Annotated[float, Note("L", "the line to each port")] = 0.3 * LITRE
    mass: Annotated[float, Note("kg", "a 425 kg leg through a lever of 6: 425 × 6²")] = 15_300.0
    load: Annotated[float, Note("kN", "its weight through that lever", may_be_zero=True)] = 25e3
    dry_friction: Annotated[float, Note("kN", "seals: 1% of stall", may_be_zero=True)] = 1e3
    viscous_friction: Annotated[
        float, Note("kN·s/m", "joints and drag: 3% of stall at speed", may_be_zero=True)
    ] = 40e3
    stop_stiffness: Annotated[float, Note("kN/mm", "the mounts yield 1 mm at stall")] = 1e8
    stop_damping: Annotated[
        float, Note("s/m", "a cushioned stop that hardly rebounds", may_be_zero=True)
    ] = 30.0


class TransferUnit(NamedTuple):
    """A motor and a pump on one shaft, between green and yellow."""

    threshold: Annotated[float, published("bar")] = 34.47 * BAR
    gain: Annotated[
        float, Note("L/min/bar", "an engine pump's flow 10 bar past it", may_be_zero=True)
    ] = 5 * L_PER_MIN / BAR
    efficiency: Annotated[float, Note("%", "volumetric, of two piston machines", high=1)] = 0.9


class Circuit(NamedTuple):
    """The whole design. Replace a part to change it: ``Circuit(cylinder=Cylinder(load=30e3))``."""

    fluid: Fluid = Fluid()
    engine_pump: Pump = Pump()
    electric_pump: Pump = Pump(speed=4166 / 60, displacement=6 * CM3)
    turbine_pump: Pump = Pump(speed=4166 / 60, displacement=6 * CM3, setting=2500 * PSI)
    supply: Supply = Supply()
    valve: Valve = Valve()
    cylinder: Cylinder = Cylinder()
    transfer_unit: TransferUnit = TransferUnit()


def _notes(part: Any) -> dict[str, Note]:
    hints = get_type_hints(type(part), include_extras=True)
    return {field: hint.__metadata__[0] for field, hint in hints.items()}


def _checked_part(name: str, part: Any) -> Any:
    usual = Circuit._field_defaults[name]
    checks.instance(name, part, type(usual))
    values = []
    for (field, note), value, default in zip(_notes(part).items(), part, usual, strict=True):
        example = f"{default / BY_NAME[note.unit]:g} {note.unit} is {default:g}"
        what = f"{name}.{field} (in SI units: {example})"
        low = 0 if note.may_be_zero and value == 0 else default / PLAUSIBLE
        values.append(checks.number(what, value, low, min(default * PLAUSIBLE, note.high)))
    return type(usual)(*values)


def checked_circuit(circuit: Circuit) -> Circuit:
    """The circuit with floats throughout, or an error that names what is unphysical."""
    checks.instance("circuit", circuit, Circuit, "a Circuit, such as Circuit(cylinder=...)")
    circuit = Circuit(*(_checked_part(name, part) for name, part in circuit._asdict().items()))
    bore, rod = circuit.cylinder.bore, circuit.cylinder.rod
    if rod >= bore:
        raise ValueError(f"cylinder.rod must be below cylinder.bore ({bore:g} m), got {rod:g}")
    return circuit


def parameter_table(circuit: Circuit = Circuit()) -> pd.DataFrame:
    """Every design parameter in engineers' units, with its source and the reason for it."""
    rows = [
        (name, field, getattr(part, field) / BY_NAME[note.unit], *note[:3])
        for name, part in circuit._asdict().items()
        for field, note in _notes(part).items()
    ]
    table = pd.DataFrame(rows, columns=["part", "parameter", "value", "unit", "reason", "source"])
    return table[["part", "parameter", "value", "unit", "source", "reason"]]
