"""A result as one HTML page that needs nothing else."""

import base64
import json
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2

from playfit.notes import Caution, foremost, ranked
from playfit.report import charts as draw
from playfit.report import tables
from playfit.report.content import Chart, Section
from playfit.report.result import Result
from playfit.shell import as_flags

MOST_ROWS, NOTEBOOK_ROWS, MOST_COLUMNS = 500, 40, 60
_OPEN_ROWS = 45
"""A longer table starts folded."""
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_SETTINGS = {"digest": "data (SHA-256)", "data_sha256": "data (SHA-256)"}


def page(result: Result, command: str | None = None) -> str:
    charts, sections = dict(result.charts()), list(result.sections())
    versions = [f"{name} {version(name)}" for name in ("playfit", "jax", "numpy", "scipy", "pandas", "matplotlib")]
    settings = {
        _SETTINGS.get(name, name): value if isinstance(value, str) else json.dumps(value, default=str)
        for name, value in result.provenance().items()
        if value is not None and value != {}
    }
    return _TEMPLATES.get_template("page.html").render(
        title=result.title,
        findings=result.findings(),
        figures=[_figure(name, chart) for name, chart in charts.items() if not chart.extra],
        others=[name for name, chart in charts.items() if chart.extra],
        sections=[_section(each, MOST_ROWS, bool(charts)) for each in sections],
        cautions=[note for note in result.notes if isinstance(note, Caution)],
        notes=[note for note in ranked(result.notes) if not isinstance(note, Caution)],
        spelt=as_flags if command else str,
        command=command,
        analysis=settings.pop("analysis", None),
        settings=settings | {"versions": ", ".join([*versions, f"Python {platform.python_version()}"])},
    )


def fragment(result: Result) -> str:
    """For a notebook: the finding, the first table and the notes, with no styles that could reach other cells."""
    result = result.for_reading()
    return _TEMPLATES.get_template("fragment.html").render(
        title=result.title,
        finding=result.finding(),
        sections=[_section(each, NOTEBOOK_ROWS, False) for each in result.sections() if not each.part]
        or [_section(Section("", result.table), NOTEBOOK_ROWS, False)],
        notes=(printed := foremost(result.notes)),
        more=[note for note in ranked(result.notes) if note not in printed],
    )


def _figure(name: str, chart: Chart) -> dict[str, str]:
    """As images, whose text and names cannot touch the page's."""
    wide, narrow = (
        "data:image/svg+xml;base64,"
        + base64.b64encode(draw.drawn(chart.paint, w).as_bytes("svg", metadata={"Date": None})).decode()
        for w in (draw.WIDE, draw.NARROW)
    )
    return {"name": name, "caption": chart.caption, "wide": wide, "narrow": narrow}


def _section(section: Section, most: int, may_fold: bool) -> dict[str, Any]:
    whole = section.table
    shown = whole.iloc[:most, :MOST_COLUMNS]
    cuts = [
        f"{kept:,} of {size:,} {name}"
        for kept, size, name in zip(shown.shape, whole.shape, ("rows", "columns"), strict=True)
        if kept < size
    ]
    grid = section.grid or tables.grid_of(shown)
    return section._asdict() | {
        "grid": grid,
        "cut": " and ".join(cuts),
        "folded": may_fold and len(grid.rows) > _OPEN_ROWS,
    }
