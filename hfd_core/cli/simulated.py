"""``hfd simulate``, and ``hfd score`` for its blind runs."""

import secrets
from pathlib import Path
from typing import Annotated

import typer

from hfd_core import checks
from hfd_core.cli.common import Force, check_writable, plain_errors
from hfd_core.files import atomic
from hfd_core.spreadsheet import as_text


def simulate(
    scenario: Annotated[
        str,
        typer.Argument(
            help="landing-gear, noise-study, engine-out, both-engines-out, actuator or flight."
        ),
    ],
    out: Annotated[Path, typer.Option(help="A .csv or .nc file.")],
    runs_per_state: Annotated[
        int, typer.Option(help="Runs of each of the scenario's states.")
    ] = 10,
    seed: Annotated[
        int | None, typer.Option(help="Of all random draws. Default: 0, or secret with --blind.")
    ] = None,
    blind: Annotated[
        Path | None,
        typer.Option(
            metavar="KEY.csv", help="Shuffle, and put labels, severity and seed only here."
        ),
    ] = None,
    force: Force = False,
) -> None:
    """Simulate labelled runs and save them. Only flights have sensor noise."""
    from hfd_core.runs import FORMATS, save_runs
    from hfd_core.simulators import actuator, flight, hydraulic

    with plain_errors():
        others = {"actuator": actuator, "flight": flight}
        checks.one_of("ending for --out", out.suffix.lower(), FORMATS)
        checks.one_of("scenario", scenario, [*hydraulic.SCENARIOS, *others])
        check_writable(out, force)
        if blind is not None:
            checks.one_of("ending for --blind", blind.suffix.lower(), [".csv"])
            check_writable(blind, force, "--blind")
            if blind.resolve() == out.resolve():
                raise ValueError(f"--blind and --out must be two files, got {out} for both")
        if seed is None:  # with a seed that can be guessed, anyone can simulate the key
            seed = 0 if blind is None else secrets.randbelow(10**15)
        if scenario in others:
            runs = others[scenario].simulate(runs_per_state=runs_per_state, seed=seed)
        else:
            runs = hydraulic.simulate(scenario, runs_per_state, seed)
        if blind is None:
            save_runs(runs, out)
        else:
            from hfd_core.diagnoser import marking

            runs, answers = marking.blind(runs, seed)
            with atomic(blind) as partial:  # so that a failure leaves the old pair together
                answers.map(as_text).to_csv(partial, index=False)
                save_runs(runs, out)
        typer.echo("Wrote {} runs of {} samples and {} channels to ".format(*runs.shape) + str(out))


def score(
    predictions: Annotated[
        Path, typer.Argument(help="A table with the columns run and diagnosis.")
    ],
    key: Annotated[Path, typer.Argument(help="The file that `hfd simulate --blind` wrote.")],
) -> None:
    """Mark diagnoses of blind runs against their key."""
    from hfd_core.diagnoser import mark

    with plain_errors():
        typer.echo(mark(predictions, key))
