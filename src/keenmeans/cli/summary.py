"""What the commands say of segments, to people or as JSON."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from keenmeans.cli.printing import Column, print_columns, say
from keenmeans.quality.showing import counted, listing
from keenmeans.tables.assigning import Assignment
from keenmeans.tables.model import UNASSIGNED, Fitted, Model
from keenmeans.tables.naming import number_texts
from keenmeans.tables.preparing import PARTS, Preparation
from keenmeans.tables.profile import Profile

_MOST_SEGMENTS, _MOST_COMPARED, _MOST_LINES, _MOST_NAMED = 30, 12, 16, 40
_STOPS = {
    "no_change": "no row changed segment",
    "tol": "the centres had settled",
    "max_iter": "it reached --max-iter",
}


def as_facts(fitted: Fitted) -> dict[str, Any]:
    summary = fitted.model.summary
    profile = fitted.model.profile
    preparation = fitted.model.preparation
    used = [each.column for each in preparation.decisions if each.part == "forms"]
    means = {line.column: line.values for line in profile.lines if line.level is None}
    segments = [
        {name: value for name, value in asdict(part).items() if name not in ("examples", "typical")}
        | {
            "centre": {name: values[place] for name, values in means.items()}
            if used
            else fitted.centres[place].tolist()
        }
        for place, part in enumerate(profile.parts)
    ]
    return {
        "k": len(segments),
        "rows": summary.rows,
        "columns_used": used or [str(column) for column in range(fitted.centres.shape[1])],
        "sizes": [part.size for part in profile.parts],
        "inertia": summary.inertia,
        **{
            name: getattr(summary, name)
            for name in (
                "unassigned",
                "trimmed",
                "imputed",
                "metric",
                "n_iter",
                "stop_reason",
                "notes",
            )
        },
        "converged": summary.stop_reason != "max_iter",
        "exemplars": [part.typical for part in profile.parts],
        "verdict": " ".join(summary.verdict),
        "findings": summary.problems,
        "decisions": preparation.decisions,
        "separation": {rank.column: rank.separation for rank in profile.ranks},
        "segments": segments,
    }


def decision_lines(preparation: Preparation) -> Iterator[str]:
    """Columns that were treated alike share a line."""
    for part, words in PARTS.items():
        reasons: dict[str, list[str]] = {}
        for each in preparation.decisions:
            if each.part == part:
                reasons.setdefault(each.reason, []).append(each.column)
        for reason, names in reasons.items():
            yield f"{words.capitalize()} ({reason}): {listing(names, _MOST_NAMED)}."


def _sizes(profile: Profile, sizes: list[int]) -> list[Column]:
    parts, total = profile.parts[:_MOST_SEGMENTS], sum(sizes) or 1
    return [
        ("segment", [str(part.number) for part in parts]),
        ("rows", [f"{size:,}" for size in sizes[: len(parts)]]),
        ("share", [f"{size / total:.1%}" for size in sizes[: len(parts)]]),
    ]


def _gaps(imputed: int, unassigned: int) -> Iterator[str]:
    if imputed:
        yield f"Imputed from like rows: {counted(imputed, 'missing cell')}."
    if unassigned:
        yield f"Unassigned, with nothing to go on: {counted(unassigned, 'row')}."


def print_summary(model: Model, written: list[Path], exemplars: bool) -> None:
    summary, profile, k = model.summary, model.profile, len(model.profile.parts)
    say(
        *summary.notes,
        *decision_lines(model.preparation),
        *_gaps(summary.imputed, summary.unassigned),
    )
    rows = summary.rows - summary.unassigned - summary.trimmed
    parts = profile.parts[:_MOST_SEGMENTS]
    cosine = ", by cosine" * (summary.metric == "cosine")
    say("", f"{counted(k, 'segment')} of {counted(rows, 'row')}{cosine}", style="bold")
    columns = _sizes(profile, [part.size for part in profile.parts])
    columns.append(("radius", number_texts([part.radius for part in parts])))
    print_columns(columns + [("name", [part.name for part in parts])] * bool(profile.lines), [4])
    for part in parts if exemplars else ():
        say(f"Nearest the centre of {part.number}, from row 0: {', '.join(map(str, part.typical))}")
    if profile.lines and k <= _MOST_COMPARED:
        _print_centres(profile)
    say(
        *[f"These are the first {_MOST_SEGMENTS} segments; --json lists all."]
        * (k > _MOST_SEGMENTS)
    )
    say(
        f"Sum of squares {np.inf if summary.inertia is None else summary.inertia:,.6g}. "
        "The last descent ended after "
        f"{counted(summary.n_iter, 'iteration')}, when {_STOPS[summary.stop_reason]}.",
        *[f"Wrote {listing(written)}."] * bool(written),
        "",
    )
    say(*[summary.why_k] * bool(summary.why_k), *summary.verdict, style="bold")


def _print_centres(profile: Profile) -> None:
    lines, ranks = profile.lines[:_MOST_LINES], {rank.column: rank for rank in profile.ranks}
    names = ["all", *(str(part.number) for part in profile.parts)]
    values = map(list, zip(*(line.texts() for line in lines), strict=True))
    print_columns(
        [
            ("mean, or share", [line.label for line in lines]),
            *zip(names, values, strict=True),
            ("separation", [f"{ranks[line.column].separation:.0%}" for line in lines]),
        ],
        [0],
    )
    say(
        *[f"These are the {len(lines)} lines that separate most."]
        * (len(lines) < len(profile.lines))
    )


def assignment_facts(fitted: Fitted, assignment: Assignment) -> dict[str, Any]:
    labels, numbers = assignment.labels, fitted.numbers
    sizes = np.bincount(numbers.searchsorted(labels[labels != UNASSIGNED]), minlength=len(numbers))
    unassigned = int(np.isnan(assignment.distances).sum())
    return {
        "k": len(numbers),
        "rows": len(labels),
        "segments": numbers.tolist(),
        "sizes": sizes.tolist(),
        "unassigned": unassigned,
        "trimmed": len(labels) - int(sizes.sum()) - unassigned,
        "imputed": assignment.imputed,
        "drift": assignment.drift,
    }


def print_assignment(profile: Profile, facts: dict[str, Any]) -> None:
    parts, fitted = profile.parts[:_MOST_SEGMENTS], sum(part.size for part in profile.parts) or 1
    before = ("before", [f"{part.size / fitted:.1%}" for part in parts])
    print_columns(
        [*_sizes(profile, facts["sizes"]), before, ("name", [part.name for part in parts])], [4]
    )
    if facts["trimmed"]:
        say(f"Trimmed, as too far from any centre: {counted(facts['trimmed'], 'row')}.")
    say(*_gaps(facts["imputed"], facts["unassigned"]))


def print_gallery(tables: dict[str, list[dict[str, Any]]]) -> None:
    say("Agreement with the true groups (adjusted Rand index; 1 is perfect)", style="bold")
    methods = [line["method"] for line in next(iter(tables.values()))]
    scores = [(name, [f"{line['truth']:z.2f}" for line in table]) for name, table in tables.items()]
    print_columns([("method", methods), *scores], [0])
