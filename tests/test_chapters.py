"""The committed chapters, their results and the manual agree with their sources."""

import json
import re
import tomllib
from pathlib import Path

import pytest

from hfd_core.book.exercises import is_exercise
from hfd_core.book.parameters import declared
from hfd_core.book.sources import cells, chapters, code_hash, read_notebook, results_file
from hfd_core.evaluation import Estimate
from hfd_core.evaluation.claims import judge_ordering, judge_value

ROOT = Path(__file__).parents[1]
CHAPTERS = chapters(ROOT)
PAPERS = [name for name, source in CHAPTERS.items() if source.parent.name == "papers"]


def results(name):
    return json.loads(results_file(ROOT, CHAPTERS[name]).read_bytes())


def test_every_chapter_is_in_the_contents():
    assert set(CHAPTERS.values()) == set((ROOT / "book").glob("*/*.py"))


@pytest.mark.parametrize("name", CHAPTERS)
def test_the_pair_is_in_step(name):
    source = CHAPTERS[name]
    command = f"jupytext --to ipynb --update {source.relative_to(ROOT).as_posix()}"
    stored = read_notebook(source.with_suffix(".ipynb"))
    assert cells(read_notebook(source)) == cells(stored), f"run `{command}`"


@pytest.mark.parametrize("name", CHAPTERS)
def test_the_first_code_cell_holds_the_parameters(name):
    notebook = read_notebook(CHAPTERS[name])
    first = next(cell for cell in notebook.cells if cell.cell_type == "code")
    assert "parameters" in first.metadata.get("tags", ())
    assert declared(notebook).items() >= {"profile": "quick", "seed": 0}.items()


@pytest.mark.parametrize("name", CHAPTERS)
def test_stored_outputs_are_the_full_profile_of_this_code(name):
    stored = CHAPTERS[name].with_suffix(".ipynb")
    fresh = code_hash(read_notebook(CHAPTERS[name]))
    advice = f"run `make publish CHAPTER={name}`"
    assert results(name)["code_sha256"] == fresh, advice
    assert results(name)["profile"] == ("quick" if is_exercise(stored) else "full")
    footer = read_notebook(stored).cells[-1].outputs[-1]
    assert footer.metadata["hfd_results"].items() <= results(name).items(), advice
    assert stored.stat().st_size < 3e6


@pytest.mark.parametrize("name", PAPERS)
def test_every_claim_has_the_verdict_that_its_numbers_give(name):
    path = ROOT / "data" / "claims" / f"{name}.toml"
    reported = tomllib.loads(path.read_text(encoding="utf-8"))["claims"]
    for claim, record in zip(reported, results(name)["claims"], strict=True):
        assert claim.items() <= record.items()
        if claim["kind"] == "shown":
            assert record["verdict"] is None
        elif record["verdict"] != "not testable":
            ours = Estimate(record["ours"], record["low"], record["high"])
            if claim["kind"] == "ordering":
                assert record["verdict"] == judge_ordering(ours)
            else:
                own_data = record["own_data"]
                assert record["verdict"] == judge_value(
                    claim["paper"], ours, claim["unit"], own_data
                )


def test_the_manuals_examples_run():
    page = (ROOT / "book" / "manual" / "library.md").read_text(encoding="utf-8")
    names = {"__name__": "__main__"}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["runs"].shape == (60, 1800, 3)
    assert len(names["results"].fits) == 4
