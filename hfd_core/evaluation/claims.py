"""A paper's claims, and the verdicts that our measurements give them."""

import tomllib
from collections.abc import Mapping
from dataclasses import asdict
from math import isnan
from typing import Any

import pandas as pd

from hfd_core import checks
from hfd_core.evaluation.scores import Estimate
from hfd_core.files import book_root

KINDS = ("value", "ordering", "shown")
CLOSE_POINTS = 2.0
CLOSE_FRACTION = 0.1
WIDEST = 2.5  # an interval may reach this many times as far as "close" does: ±5 points


def judge_value(paper: float, ours: Estimate, unit: str = "%", own_data: bool = False) -> str:
    """Compare two values. ``own_data`` means the paper's own data and protocol."""
    close = CLOSE_POINTS if unit == "%" else CLOSE_FRACTION * abs(paper)
    if not (ours.high - ours.low) / 2 <= WIDEST * close:  # so is a missing interval
        return "inconclusive"
    if abs(ours.value - paper) <= close:
        return "reproduced" if own_data else "consistent"
    return "higher" if ours.value > paper else "lower"


def judge_ordering(gap: Estimate) -> str:
    """Judge a paired difference that the paper says is positive."""
    return "holds" if gap.low > 0 else "reversed" if gap.high < 0 else "inconclusive"


class Claims:
    """What ``data/claims/CHAPTER.toml`` says that a paper reports, beside what we measure.

    Args:
        chapter: The file's name without its ending.
        judge: Give verdicts. A small run should not.
    """

    def __init__(self, chapter: str, judge: bool = True) -> None:
        name = f"data/claims/{chapter}.toml"
        path = book_root() / name
        if not path.is_file():
            raise FileNotFoundError(f"the chapter {chapter!r} has no claims: {name} is missing")
        self.reported = tomllib.loads(path.read_text(encoding="utf-8"))
        self.judge = judge
        self._claims = {claim["id"]: claim for claim in self.reported["claims"]}
        self._measured: dict[str, dict[str, Any]] = {}
        for claim in self._claims.values():
            checks.one_of(f"kind of the claim {claim['id']}", claim["kind"], KINDS)

    def paper(self, claim: str) -> float | None:
        """The paper's figure, if it gives one."""
        checks.one_of("claim", claim, self._claims)
        return self._claims[claim].get("paper")

    def record(
        self,
        claim: str,
        ours: Estimate,
        *,
        data: str,
        split: str,
        beside: Mapping[str, Estimate] | None = None,
        own_data: bool = False,
    ) -> None:
        """Enter a value, or for an ordering the difference that the paper says is positive.

        ``beside`` holds further figures that get no verdict, such as another split's.
        """
        paper, about = self.paper(claim), self._claims[claim]
        verdict = None
        if self.judge and about["kind"] == "ordering":
            verdict = judge_ordering(ours)
        elif self.judge and about["kind"] == "value":
            verdict = judge_value(about["paper"], ours, about["unit"], own_data)
        self._measured[claim] = about | {
            "paper": paper,
            **_numbers(ours),
            "verdict": verdict,
            "data": data,
            "split": split,
            "own_data": own_data,
            "beside": {name: _numbers(other) for name, other in (beside or {}).items()},
        }

    def not_testable(self, claim: str, reason: str) -> None:
        """Say why a claim cannot be tested."""
        if not reason.strip():
            raise ValueError(f"the claim {claim!r} needs a reason to be not testable")
        self.record(claim, Estimate(float("nan"), float("nan"), float("nan")), data="", split="")
        self._measured[claim] |= {"verdict": "not testable", "reason": reason}

    def verdict(self, claim: str) -> str | None:
        """A recorded claim's verdict, or None if it gets none."""
        checks.one_of("recorded claim", claim, self._measured)
        return self._measured[claim]["verdict"]

    def records(self, kind: str | None = None) -> list[dict[str, Any]]:
        """Every claim, or those of one kind, with its result. It is an error if one has none."""
        checks.one_of("kind", kind, [*KINDS, None])
        wanted = [name for name, claim in self._claims.items() if kind in (claim["kind"], None)]
        missing = [name for name in wanted if name not in self._measured]
        if missing:
            raise ValueError(f"these claims have no result: {', '.join(missing)}")
        return [self._measured[name] for name in wanted]

    def table(self, kind: str) -> Any:
        """The claims of one kind, as a table to read."""
        rows = [
            {
                "claim": f"{record['statement']}, {record['unit']} ({record['source']})",
                "paper": "" if record["paper"] is None else f"{record['paper']:g}",
                "ours": record.get("reason") or as_words(record),
                "verdict": record["verdict"],
                **{name: as_words(other) for name, other in record["beside"].items()},
            }
            for record in self.records(kind)
        ]
        return pd.DataFrame(rows).dropna(axis="columns", how="all").fillna("").style.hide()


def _numbers(estimate: Estimate) -> dict[str, float | None]:
    values = [None if isnan(x) else float(f"{x:.6g}") for x in asdict(estimate).values()]
    return dict(zip(("ours", "low", "high"), values, strict=True))


def as_words(numbers: Mapping[str, Any]) -> str:
    """A record's ``ours``, ``low`` and ``high`` as one phrase that does not break."""
    values = [
        float(numbers[key] if numbers[key] is not None else "nan")
        for key in ("ours", "low", "high")
    ]
    text = format(Estimate(*values), ".2f" if 0 < abs(values[0]) < 0.25 else ".1f")
    return text.replace(" ", "\N{NO-BREAK SPACE}")
