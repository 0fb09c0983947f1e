"""Filling the report's template."""

from collections import Counter
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.colors import to_hex

from keenmeans import __version__
from keenmeans.plot.style import colours
from keenmeans.quality.showing import counted
from keenmeans.report.pictures import as_url, map_of_rows, scores_by_k
from keenmeans.tables.model import Appraisal, Model
from keenmeans.tables.naming import Line
from keenmeans.tables.preparing import PARTS

_MOST_SEGMENTS, _MOST_LINES, _MOST_LEVELS = 30, 40, 5
_FULL_CONTRAST = 2.0
_STABLE, _UNSTABLE = 0.85, 0.6
_PROBLEMS = {
    "merged": "covers several groups",
    "split": "shares a group with another",
    "shape": "cuts across the groups",
    "outliers": "has far rows",
    "no-structure": "arbitrary",
}


class Headline(NamedTuple):
    tone: str
    text: str


def _headline(model: Model, appraisal: Appraisal) -> Headline:
    kinds, k = {each.kind for each in model.summary.problems}, len(model.profile.parts)
    stabilities = [each for each in appraisal.measures.get("stability", ()) if each is not None]
    if "no-structure" in kinds:
        arbitrary = f"These {k} segments are arbitrary: the table has no natural groups"
        return Headline("weak", arbitrary if k > 1 else "The table has no natural groups")
    if "shape" in kinds:
        return Headline("weak", "These segments don't follow the table's real groups")
    if kinds & {"merged", "split"}:
        return Headline("mixed", "Some of these segments don't match the table's real groups")
    if model.summary.clear is None:
        return Headline("mixed", f"These {k:,} segments were not checked")
    if model.summary.clear and min(stabilities, default=1) >= _UNSTABLE:
        return Headline("good", f"The table has {k:,} clear segments")
    return Headline("mixed", f"The table has {k:,} segments, but some blend into each other")


def _heat_lines(model: Model) -> list[Line]:
    """A category's levels that stand out most, so that one column can't fill the map."""
    lines, levels = model.profile.lines, Counter[str]()
    kept = set()
    for line in sorted(lines, key=lambda line: -max(map(abs, line.contrasts))):
        levels[line.column] += 1
        if levels[line.column] <= _MOST_LEVELS:
            kept.add(line.label)
    return [line for line in lines if line.label in kept][:_MOST_LINES]


def _tint(contrast: float) -> str:
    opacity = 0.7 * min(abs(contrast) / _FULL_CONTRAST, 1)
    return f"rgba({'213, 94, 0' if contrast > 0 else '0, 114, 178'}, {opacity:.2f})"


def _steadiness(stability: float) -> str:
    return "stable" if stability >= _STABLE else "fair" if stability >= _UNSTABLE else "unstable"


def render(model: Model, appraisal: Appraisal) -> str:
    environment = Environment(
        loader=PackageLoader("keenmeans.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"counted": counted, "tint": _tint, "steadiness": _steadiness}
    segments = model.profile.parts[:_MOST_SEGMENTS]
    return environment.get_template("report.html").render(
        version=__version__,
        summary=model.summary,
        profile=model.profile,
        decisions=model.preparation.decisions,
        parts=PARTS,
        problem_names=_PROBLEMS,
        appraisal=appraisal,
        headline=_headline(model, appraisal),
        segments=segments,
        colours=[to_hex(tuple(colour)) for colour in colours(len(segments))],
        lines=_heat_lines(model),
        separations={rank.column: rank for rank in model.profile.ranks},
        map_url=as_url(map_of_rows(appraisal)),
        scores_url=as_url(scores_by_k(appraisal)),
    )
