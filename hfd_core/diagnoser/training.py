"""Scoring a method on held-out groups of the reader's runs, and fitting it to all of them."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from hfd_core import checks
from hfd_core.diagnoser.copies import with_copies_joined
from hfd_core.diagnoser.model import FAULT, UNKNOWN, Diagnoser
from hfd_core.diagnoser.novelty import Familiarity
from hfd_core.diagnoser.report import Report
from hfd_core.diagnoser.sizing import MONITOR, sized_method
from hfd_core.evaluation.fitting import fit_with_groups, fits_at_once, with_seed
from hfd_core.methods import DEFAULT_METHOD
from hfd_core.runs import as_signals, describe, names_along
from hfd_core.splits import up_to_five_folds
from hfd_core.threads import in_threads

HEALTHY_NAMES = ("healthy", "normal", "")
MAX_LABELS = 200
FEWEST_GROUPS, FEWEST_HEALTHY_WINDOWS = 3, 5


def train(
    runs: xr.DataArray,
    method: str = DEFAULT_METHOD,
    *,
    healthy: Any = None,
    seed: int = 0,
    **settings: Any,
) -> Diagnoser:
    """Fit a method to all runs. :func:`evaluate` says how good it is.

    Args:
        runs: From :func:`~hfd_core.datasets.load_tables`, a loader or a simulator.
        method: A name that ``make_method`` knows, or ``"negative-selection"``. Its sizes and its
            epochs are adapted to the data.
        healthy: For negative selection, the label to learn from; by default ``healthy`` or
            ``normal``. All others count as ``fault``.
        seed: Of the training.
        settings: Of the method, such as ``epochs=50``.
    """
    values, about = _prepared(runs, method, healthy)
    return _fit(runs, values, about, method, seed, settings)


def evaluate(
    runs: xr.DataArray,
    method: str = DEFAULT_METHOD,
    *,
    healthy: Any = None,
    seed: int = 0,
    **settings: Any,
) -> Report:
    """Cross-validate what :func:`train` does with the same arguments, in up to five folds.

    Each group stays whole, and groups that hold identical runs count as one. A run gets one
    diagnosis, from all its windows.
    """
    values, about = _prepared(runs, method, healthy)
    each = about.drop_duplicates("recording").reset_index(drop=True)
    pipeline, used = sized_method(method, values.shape, settings)
    notes = [
        *getattr(runs, "notes", "").splitlines(),
        f"Channels: {', '.join(map(str, names_along(runs)))}.",
        f"{len(each):,} runs in {each.group.nunique():,} groups. Method: {method}"
        + "".join(f", {name}={value}" for name, value in used.items())
        + ".",
    ]
    if copies := about.recording[about["copy"]].nunique():
        notes.append(f"{copies:,} runs are copies of others, and stay on their side of each split.")
    fewest = (
        each.groupby("label")
        .group.nunique()
        .drop(FAULT if method == MONITOR else [], errors="ignore")
    )
    if fewest.min() < 2 or each.group.nunique() < FEWEST_GROUPS:
        notes.append(
            f"Too few groups for a score. It takes {FEWEST_GROUPS}, with each label in at least 2; "
            f"there are {each.group.nunique()}, and {fewest.idxmin()!r} is in {fewest.min()}. "
            "Record more runs of each label: windows of one recording cannot test each other."
        )
        return Report(None, notes)

    index = xr.DataArray(
        each.index, {n: ("run", each[n].to_numpy()) for n in ("label", "group")}, "run"
    )
    folds = up_to_five_folds(index, checks.whole("seed", seed, 0))
    learned = (about.label[about.recording.isin(each.recording[part])] for part, _ in folds)
    if (
        method == MONITOR
        and min((part != FAULT).sum() for part in learned) < FEWEST_HEALTHY_WINDOWS
    ):
        notes.append(
            f"Too few groups for a score: each fold must leave {FEWEST_HEALTHY_WINDOWS} healthy "
            "windows to learn from. Record more healthy runs."
        )
        return Report(None, notes)

    def tested(fold: int) -> pd.DataFrame:
        _, test = folds[fold]
        held_out = about.recording.isin(each.recording[test]).to_numpy()
        model = _fit(runs, values[~held_out], about[~held_out], method, seed, settings)
        votes = model.vote(values[held_out], pd.factorize(about.recording[held_out])[0])
        return votes.set_index(np.sort(test)).assign(fold=fold, seed=seed)

    found = in_threads(tested, range(len(folds)), "evaluating", fits_at_once(pipeline))
    votes = pd.concat(found).rename(columns={"diagnosis": "predicted"})
    notes.append(
        f"Each run is tested once, in {len(folds)} folds that keep the groups whole. "
        f"{votes.unlike_training.sum()} are unlike the runs that they were tested against."
    )
    return Report(each[["recording", "label", "group"]].join(votes), notes)


def _prepared(runs: xr.DataArray, method: str, healthy: Any) -> tuple[np.ndarray, pd.DataFrame]:
    """The windows; and for each its recording, its label, and its group with copies joined."""
    checks.instance("runs", runs, xr.DataArray, "an array from load_tables or a simulator")
    values, about = as_signals(runs), describe(runs)
    for name in ("label", "group"):
        checks.one_of("coordinate", name, about)
    about = about.assign(recording=about.get("recording", about.index))
    labels = sorted(about.label.unique().tolist())
    if method == MONITOR:
        usual = [label for label in labels if str(label).casefold() in HEALTHY_NAMES]
        if healthy is None and len(usual or labels) > 1:
            raise ValueError(f"say with --healthy which label is the healthy one, of {labels}")
        healthy = (usual or labels)[0] if healthy is None else healthy
        checks.one_of("healthy label", healthy, labels)
        about["label"] = np.where(about.label == healthy, str(healthy) or "healthy", FAULT)
    elif healthy is not None:
        raise ValueError(f"only {MONITOR} takes a healthy label, got the method {method!r}")
    elif labels == [""]:
        raise ValueError("the runs have no labels; give --label COLUMN or --label-from file|folder")
    elif not 2 <= len(labels) <= MAX_LABELS:
        raise ValueError(
            f"there must be 2 to {MAX_LABELS} labels, got {len(labels):,}, such as {labels[0]!r}"
            + f"; for healthy runs alone, use the method {MONITOR}" * (len(labels) == 1)
        )
    elif UNKNOWN in labels:
        raise ValueError(f"the label {UNKNOWN!r} is kept for runs unlike any other; rename it")

    return values, with_copies_joined(values, about)


def _fit(
    runs: xr.DataArray,
    values: np.ndarray,
    about: pd.DataFrame,
    method: str,
    seed: int,
    settings: dict[str, Any],
) -> Diagnoser:
    if method == MONITOR:
        values, about = values[(about.label != FAULT).to_numpy()], about[about.label != FAULT]
        checks.whole("the number of healthy windows", len(values), FEWEST_HEALTHY_WINDOWS)
    pipeline, used = sized_method(method, values.shape, settings)
    pipeline = with_seed(pipeline, checks.whole("seed", seed, 0))
    # The widest unit that every label has two of.
    units = [about.group, about.recording, pd.Series(range(len(about)), about.index)]
    apart = next((u for u in units if u.groupby(about.label).nunique().min() > 1), units[-1])
    apart = pd.factorize(apart)[0]
    fit_with_groups(pipeline, values, np.array(about.label.tolist()), apart)
    labels = [about.label.iloc[0], FAULT] if method == MONITOR else pipeline.classes_.tolist()
    step = float(runs.attrs.get("step", runs.time[1] - runs.time[0]))
    return Diagnoser(
        method,
        used,
        labels,
        list(map(str, runs.channel.values)),
        values.shape[1],
        {"run": runs.attrs.get("run", ""), "time": runs.attrs.get("time", ""), "step": step},
        pipeline,
        Familiarity().fit(values, pd.factorize(about.recording)[0], apart),
    )
