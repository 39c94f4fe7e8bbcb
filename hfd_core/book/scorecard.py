"""Every claim of every paper with its result: as a table, as a picture, and as CSV."""

import json
import tomllib
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from hfd_core.book.sources import chapters, read_notebook, results_file
from hfd_core.evaluation.claims import as_words
from hfd_core.files import book_root
from hfd_core.plots.style import BLUE, ORANGE, SKY
from hfd_core.spreadsheet import as_text

COLUMNS = [
    *("anchor", "chapter", "title", "id", "kind", "statement", "source", "unit", "paper"),
    *("ours", "low", "high", "verdict", "reason", "data", "split", "version", "commit", "page"),
]
NO_VERDICT = "shown only"
# A sign as well as a colour, so that nothing depends on seeing colours.
TILES = {
    "holds": ("✓", BLUE, "white"),
    "reproduced": ("=", BLUE, "white"),
    "consistent": ("≈", BLUE, "white"),
    "higher": ("↑", SKY, "black"),
    "lower": ("↓", ORANGE, "black"),
    "reversed": ("✗", "#B84A00", "white"),
    "inconclusive": ("?", "#BBBBBB", "black"),
    "not testable": ("–", "#E4E4E4", "black"),
    NO_VERDICT: ("·", "#E4E4E4", "black"),
}
KINDS = {"ordering": "orderings", "value": "values", "shown": "other figures"}


def all_claims(root: Path | None = None, strict: bool = True) -> pd.DataFrame:
    """A row for each claim in ``data/claims``, with its stored result and that result's commit.

    A claim without a result is an error, or is left out if not ``strict``.
    """
    root, rows = root or book_root(), []
    for name, source in chapters(root).items():
        listed, stored = root / "data" / "claims" / f"{name}.toml", results_file(root, source)
        if not listed.is_file():
            continue
        results = json.loads(stored.read_bytes()) if stored.is_file() else {"claims": []}
        measured = {record["id"]: record for record in results["claims"]}
        title = read_notebook(source).cells[0].source.splitlines()[0].lstrip("# ")
        page = source.relative_to(root / "book").with_suffix(".html").as_posix()
        for claim in tomllib.loads(listed.read_text(encoding="utf-8"))["claims"]:
            if claim["id"] not in measured:
                if not strict:
                    continue
                raise ValueError(
                    f"the claim {claim['id']!r} has no result; run `hfd publish {name}`"
                )
            anchor = f"{name}-{claim['id']}".replace("_", "-")
            about = {"anchor": anchor, "chapter": name, "title": title, "page": page}
            run = {"version": results["versions"]["hfd-core"], "commit": results["commit"]}
            rows.append(measured[claim["id"]] | about | run)
    table = pd.DataFrame(rows, columns=COLUMNS)
    return table.fillna({"verdict": NO_VERDICT, "reason": ""})


def claims_csv(claims: pd.DataFrame) -> bytes:
    """With the mark that makes a spreadsheet read UTF-8."""
    table = claims.drop(columns=["title", "page"]).map(as_text)
    return table.to_csv(index=False, lineterminator="\n").encode("utf-8-sig")


def _tile(verdict: str, tag: str = "span", attributes: str = "") -> str:
    sign, background, ink = TILES[verdict]
    style = (
        "display:inline-block;width:1.5em;line-height:1.5em;margin:1px;border-radius:3px;"
        f"text-align:center;text-decoration:none;background:{background};color:{ink}"
    )
    return f'<{tag} {attributes} style="{style}">{sign}</{tag}>'


def _figures(claim: dict[str, Any]) -> tuple[str, str]:
    theirs = "" if pd.isna(claim["paper"]) else f"{claim['paper']:g}"
    return theirs, claim["reason"] or as_words(claim)


def overview(claims: pd.DataFrame, book: str = "../", scorecard: str = "") -> str:
    """HTML with a tile for each claim. ``book`` and ``scorecard`` are where the links lead."""
    used = [verdict for verdict in TILES if verdict in set(claims.verdict)]
    key = " ".join(f'<span style="white-space:nowrap">{_tile(v)} {v}&emsp;</span>' for v in used)
    parts = [f"<p>{key}</p>"]
    for (title, page), paper in claims.groupby(["title", "page"], sort=False):
        link = escape(f"{book}{page}#the-paper-s-claims")
        parts.append(f'<div style="margin-top:.7em"><a href="{link}">{escape(title)}</a></div>')
        for kind, name in KINDS.items():
            tiles = []
            own = paper[paper.kind == kind].to_dict("records")
            for claim in sorted(own, key=lambda claim: used.index(claim["verdict"])):
                theirs, ours = _figures(claim)
                words = escape(
                    f"{claim['statement']}, {claim['unit']}. {f'Paper: {theirs}. ' * bool(theirs)}"
                    f"Ours: {ours}; {claim['verdict']}."
                )
                target = escape(f"{scorecard}#{claim['anchor']}")
                attributes = f'href="{target}" title="{words}" aria-label="{words}"'
                tiles.append(_tile(claim["verdict"], "a", attributes))
            if tiles:
                label = f'<span style="flex:0 0 7em;line-height:1.7">{name}</span>'
                parts.append(f'<div style="display:flex">{label}<div>{"".join(tiles)}</div></div>')
    body = "".join(parts)
    return f'<div class="hfd-overview" style="font-size:.88em;margin-bottom:1em">{body}</div>'


def listing(claims: pd.DataFrame) -> str:
    """An HTML table with an anchor on each claim's row."""
    rows = []
    for claim in claims.to_dict("records"):
        anchor, (theirs, ours) = escape(claim["anchor"]), _figures(claim)
        basis = "; ".join(filter(None, [claim["source"], claim["data"], claim["split"]]))
        rows.append(
            f'<tr id="{anchor}"><td>{escape(claim["statement"])}, {escape(claim["unit"])} '
            f'<a href="#{anchor}" title="Link to this claim">#</a><br>'
            f"<small>{escape(basis)}</small></td><td>{theirs}</td><td>{escape(ours)}</td>"
            f'<td style="white-space:nowrap">{_tile(claim["verdict"])} {claim["verdict"]}</td></tr>'
        )
    head = "".join(f"<th>{name}</th>" for name in ("claim", "paper", "ours", "verdict"))
    body = "\n".join(rows)
    return f'<table class="hfd-claims"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
