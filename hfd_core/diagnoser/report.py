"""Scores as a reader sees them."""

from dataclasses import dataclass, field

import pandas as pd

from hfd_core.evaluation import Estimate, chance, confusion, score


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """How diagnoses compare with the truth. Print it.

    Args:
        predictions: A row for each run: ``label``, ``group`` and ``predicted``. :func:`evaluate`
            adds ``recording``, ``fold``, ``confidence`` and ``unlike_training``, or gives None if
            the groups are too few.
        notes: What was used, and why there is no score if there is none.
    """

    predictions: pd.DataFrame | None
    notes: list[str] = field(default_factory=list)

    @property
    def accuracy(self) -> Estimate | None:
        """In per cent of the runs."""
        return None if self.predictions is None else score(self.predictions)

    def __repr__(self) -> str:
        lines, rows = list(self.notes), self.predictions
        if rows is None:
            return "\n".join(lines)
        if rows.label.nunique() == 1:
            return "\n".join(
                [*lines, f"Healthy runs that pass: {score(rows):%}. No fault was tested."]
            )
        counts = confusion(rows).sort_index().sort_index(axis="columns")
        counts = counts[counts.any(axis="columns")]
        recalls = [str(score(rows, "recall", label)) for label in counts.index]
        table = pd.concat([counts, pd.Series(recalls, counts.index, name="recall, %")], axis=1)
        lines += [
            "",
            f"Accuracy {score(rows):%}, against {chance(rows):.1f}% by chance. "
            "Brackets hold 95% intervals.",
            f"Balanced accuracy {score(rows, 'balanced_accuracy'):%}, against "
            f"{chance(rows, 'balanced_accuracy'):.1f}%.",
            "",
            "Confusion matrix, with a row for each true label and a column for each diagnosis:",
            table.rename_axis(index=None, columns=None).to_string(),
        ]
        return "\n".join(lines)
