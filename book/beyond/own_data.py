# ---
# jupyter:
#   jupytext:
#     cell_metadata_filter: tags,-all
#     formats: ipynb,py:percent
#     notebook_metadata_filter: kernelspec,jupytext,-jupytext.text_representation.jupytext_version
#     text_representation:
#       extension: .py
#       format_name: percent
#       format_version: '1.3'
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Your own recordings
#
# You have a test rig and a folder of CSV files. This chapter takes such a folder to an honest score
# and a saved model, with one command, and then tries the five papers' methods on it. The files are
# real: a ball-screw actuator at Cranfield University, healthy and with three seeded faults
# (Ruiz-Carcel and Starr [2018](https://doi.org/10.1109/TIM.2018.2814067);
# [data](https://doi.org/10.17862/cranfield.rd.5097649) under CC BY 4.0, in a third party's
# conversion). The manual lists [every option and limit](../manual/own_data.md).

# %% tags=["parameters"]
profile = "quick"  # or "full", which is what the published book shows
seed = 0

# %% tags=["hide-input"]
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from IPython.display import display

from hfd_core import plots
from hfd_core.book import Chapter, say
from hfd_core.cache import cached
from hfd_core.datasets import fetch_cranfield, load_tables
from hfd_core.diagnoser import evaluate, load_diagnoser, train
from hfd_core.evaluation import score

chapter = Chapter("own_data", profile)
scratch = TemporaryDirectory()
folder = Path(scratch.name)


def hfd(command):
    """Run a command as you would in a terminal, and show what it prints."""
    done = subprocess.run(
        [sys.executable, "-m", "hfd_core.cli", *command.split()],
        cwd=folder,
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    print(f"$ hfd {command}\n\n{done.stdout}")


# %% [markdown]
# ## What we found

# %% tags=["remove-input"]
chapter.findings_here()

# %% [markdown]
# ## The files
#
# There is one file for each condition: normal, backlash, lack of lubrication, and spalling, which is
# metal flaking off the screw. Each is a *long table*, with a row for each sample.

# %%
files = chapter.measured(fetch_cranfield, folder / "all")
if files:
    display(pd.read_csv(files[-1], nrows=3).rename_axis(columns=files[-1].name))

# %% [markdown]
# Before any training, answer three questions about your own files. The program cannot.
#
# | question | here | option |
# |---|---|---|
# | What is one **run**, which gets one diagnosis? | One stroke, out and back: 324 samples at 25 Hz. The column `group` numbers the strokes. | `--run group` |
# | Where is the **label**? | In the file's name. `fault_type` holds only the fault's stage. | `--label-from file` |
# | Which runs are **related**, and must be held out together? | Five strokes in a row make one test. A test is named by `run` and `load`. | `--group run --group load` |
#
# These files use the words "run" and "group" the other way round from this book. So may yours.

# %%
READING = {"label_from": "file", "run": "group"}
if files:
    strokes = load_tables(files, **READING, group=["run", "load"])
    first_test = strokes[strokes.group == "1 | 20"].sel(
        channel=["set_point", "position_error", "current"]
    )
    first_test["unit"] = "channel", ["mm", "mm", "A"]
    plots.show(
        plots.signals(first_test[::5]),
        """One stroke of each condition, under the same load. Backlash and a dry screw draw more
    current. Spalling looks almost normal.""",
    )

# %% [markdown]
# ## One command
#
# We put the last test at each load aside, to play the recordings that arrive next week.

# %%
if files:
    for part in ["rig", "new"]:
        (folder / part).mkdir(exist_ok=True)
    for number, file in enumerate(files, 1):
        table = pd.read_csv(file)
        table[table.run < chapter.pick(quick=5, full=10)].to_csv(
            folder / "rig" / file.name, index=False
        )
        table[table.run == 10].to_csv(folder / "new" / f"unit{number}.csv", index=False)
    hfd("train rig --label-from file --run group --group run --group load --out screw.hfd --force")

# %% [markdown]
# Read the top first: it says what was assumed.
#
# - **Channels.** `fault_type` never changes within a stroke, and would give the label away, so it
#   is left out. The columns that name runs, groups and time are never channels.
# - **Copies.** One test in `spalling8.csv` is a copy of another. Their groups count as one, so that
#   no stroke is tested on its twin.
# - **The score** comes from models that never saw the stroke's group. The saved model is then
#   trained on everything.
# - **Unlike** counts strokes that resemble none of their training strokes; more on that below.
#
# ## Diagnosing new files
#
# The model remembers its channels, their rate, and the columns of runs and times. `hfd diagnose
# screw.hfd new` prints a CSV table; in Python, the same is:

# %%
if files:
    model = load_diagnoser(folder / "screw.hfd")
    diagnoses = model.diagnose(folder / "new")
    display(diagnoses[::15].round(2))
    truth = np.repeat([file.stem for file in files], 15)
    say(
        f"{(diagnoses.diagnosis == truth).sum()} of the {len(truth)} new strokes get the right name."
    )

# %% [markdown]
# A classifier names one of its classes whatever it is given. So each run is also measured against
# the training runs, and one that is unlike them all is called `unknown`. We test that with three
# mishaps, and with a fault that the model has never seen.

# %%
share = slice(None, None, chapter.pick(quick=4, full=1))  # of the strokes
if files:
    new = load_tables(folder / "new", **READING)
    current, error = (new.channel == name for name in ["current", "position_error"])
    mishaps = {
        "nothing wrong with the data": new,
        "the current sensor is dead": new.where(~current, 0),
        "the error is logged in µm": new.where(~error, 1000 * new),
        "the current reads 20% high": new.where(~current, 1.2 * new),
    }
    flagged = {name: model.diagnose(runs).unlike_training.mean() for name, runs in mishaps.items()}
    for fault in chapter.pick(
        quick=["spalling8"], full=["backlash2", "lackLubrication2", "spalling8"]
    ):
        ignorant = train(strokes[strokes.label != fault][share], seed=seed)
        unseen = ignorant.diagnose(strokes[strokes.label == fault])
        flagged[f"{fault}, never seen in training"] = unseen.unlike_training.mean()
    display((100 * pd.Series(flagged)).round().astype(int).to_frame("strokes called unknown, %"))

# %% [markdown]
# The diagnosis `unknown` catches gross mishaps. It misses a modest error of scale, and it mostly
# misses a new fault, whose signals stay within the range that the loads already cover. Such a run
# gets a wrong name. So `unknown` is a reason to look, but its absence is no guarantee.
#
# ## What you hold out decides the score
#
# `--group` is the option that matters most. Choose it by what will be new when the model is used.
# From here on we use all the strokes.

# %%
seeds = range(seed, seed + chapter.pick(quick=1, full=3))


def held_out(runs, method="committee", seeds=seeds):
    """Each stroke's diagnosis by a model that never saw its group, for each seed."""
    return pd.concat(cached(evaluate)(runs, method, seed=s).predictions for s in seeds)


if files:
    questions = {"a new stroke": None, "a new test": ["run", "load"], "a new load": "load"}
    by_question = {
        question: score(held_out(load_tables(files, **READING, group=group)[share]))
        for question, group in questions.items()
    }
    display(pd.Series(by_question).map(str).to_frame("accuracy, % (chance is 25)"))

# %% [markdown]
# Strokes and tests are easy, since the model has seen the same rig at the same load. A new load
# changes the current, as a fault does, and much of the accuracy goes. If your machine will meet
# loads that you did not record, that is the score to report. With only three loads to hold out, its
# interval is wide.
#
# ## The papers' methods
#
# `--method` takes each paper's network. Its kernels are sized to your runs, and a small data set gets
# more epochs; the report lists both, and `--set` changes any setting. The default, `committee`, is
# this book's own, and `lda`, a linear discriminant, is a simple rival. We hold out whole tests, in
# five folds with one seed.

# %%
if files:
    methods = chapter.pick(
        quick=["committee", "lda"],
        full=["committee", "cnn-v1", "emd-gru", "co-attention", "kan", "lda"],
    )
    compared = {method: score(held_out(strokes[share], method, [seed])) for method in methods}
    scores = pd.DataFrame(
        {"method": method, "condition": "a new test", "metric": "accuracy", "chance": 25}
        | vars(found)
        for method, found in compared.items()
    )
    plots.show(
        plots.score_dots(scores),
        """Each method's accuracy on tests that it has never seen. The networks are as their papers left
    them, but for their sizes; none is tuned to this rig.""",
    )

# %% [markdown]
# Negative selection needs no faults at all. It learns from the runs labelled `healthy` or `normal`,
# aims at 5% false alarms, and calls everything else a `fault`. Any faulty runs only test it.

# %%
if files:
    alarms = cached(evaluate)(strokes[share], "negative-selection", seed=seed).predictions
    raised = 100 * (alarms.predicted == "fault").groupby(strokes[share].label.values).mean()
    display(raised.round().astype(int).to_frame("strokes called a fault, %"))

# %% [markdown]
# It keeps its promise on healthy strokes, and finds only part of the faults. Healthy strokes at
# three loads cover a wide range, and a mild fault fits inside it. Labelled faults are worth a great
# deal.
#
# ## Untidy files
#
# Files need not be clean. Here are the healthy strokes that we put aside, as a German spreadsheet
# might save them: with a title, other names and shuffled rows. They give the same numbers.

# %%
if files:
    table = pd.read_csv(folder / "new" / "unit3.csv")
    untidy = table.sample(frac=1, random_state=seed).rename(
        columns=lambda c: c.replace("_", " ").title()
    )
    text = "Prüfstand 3\r\n\r\n" + untidy.to_csv(
        sep=";", decimal=",", index=False, lineterminator="\r\n"
    )
    (folder / "untidy.csv").write_bytes(text.encode("cp1252"))
    tidy, read = (
        load_tables(folder / name, run="group") for name in ["new/unit3.csv", "untidy.csv"]
    )
    print(read.notes.splitlines()[0], f"\nThe same numbers: {np.array_equal(tidy, read)}")

# %% [markdown]
# What cannot be read safely is refused, with its place. Nothing is filled in for you.

# %%
if files:
    for damaged in [
        table.assign(current=table.current.mask(table.index == 700)),
        table.drop(index=700),
    ]:
        damaged.to_csv(folder / "damaged.csv", index=False)
        try:
            model.diagnose(folder / "damaged.csv")
        except ValueError as refusal:
            print(refusal)

# %% [markdown]
# ## What no split can tell you
#
# Each condition here is one file, from one state of one rig. A model may have learned the fault, or
# anything else that differed between those recordings: the temperature, a sensor's offset, how the
# parts were refitted. The only cure is in the experiment. Seed each fault more than once, return to
# the healthy state in between, and give `--group` the column that names each assembly.
#
# ## About this run

# %% tags=["remove-input"]
findings = ["The measured data is missing, so this chapter has no results."]
if files:
    networks = [
        found.value for method, found in compared.items() if method not in ["committee", "lda"]
    ]
    findings = [
        f"""With whole tests held out, the default method names the condition of
        {by_question["a new test"]:%} of the strokes. Chance is 25%.""",
        f"""At a load that it has never seen, it gets {by_question["a new load"]:%}. What you hold out
        decides the score.""",
        *(
            [
                f"The papers' four networks, untuned, score from {min(networks):.0f}% to {max(networks):.0f}%."
            ]
            if networks
            else []
        ),
        f"""A dead sensor makes {flagged["the current sensor is dead"]:.0%} of the strokes `unknown`. A fault
        that was never seen in training, spalling, makes {flagged["spalling8, never seen in training"]:.0%} so.""",
    ]
scratch.cleanup()
chapter.finish(findings)
