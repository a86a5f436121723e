"""results.csv, a table in the terminal, a self-contained report.html, and figures and a table for a paper."""

import base64
import io
import json
import re
from importlib.resources import files
from types import SimpleNamespace
from typing import Any

import jinja2
import matplotlib
import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..files import save_figure, write_text
from ..lab.plots import stream_figure
from . import charts
from .folder import SweepFolder
from .summary import Cell, Summary

MOST_PICTURED = 36  # cells
DETAILS = {
    "network_parameters": "network parameters",
    "pattern_parameters": "pattern parameters",
    "network_flops": "network FLOPs",
    "spectrum/mean": "spectral mean",
    "spectrum/energy": "spectral energy",
    "spectrum/coverage": "spectral coverage",
    "spectrum/high_frequency_share": "high-frequency share",
}
SHORT_TITLES = {"sampling rate": "rate", "turbulence layers": "layers", "measurements": "M"}  # to fit a terminal
LATEX_WORDS = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater", "|": "bar"}


def publish(folder: SweepFolder, console: Console) -> None:
    manifest, results = folder.manifest(), folder.write_results()
    summary = Summary.of(results, manifest["metric"], manifest["axes"])
    header, rows = summary.table()
    finished = {result.row["trial"] for result in results}
    with matplotlib.rc_context(charts.STYLE):
        figures = {"curves": charts.curves(summary), "heat-map": charts.heat_map(summary)} if results else {}
        for name, figure in figures.items():
            if figure is None:
                (folder.path / "paper" / f"{name}.pdf").unlink(missing_ok=True)
                continue
            save_figure(folder.path / "paper" / f"{name}.pdf", figure)
        template = files(__package__).joinpath("report.html").read_text("utf-8")
        page = (
            jinja2.Environment(autoescape=True)
            .from_string(template)
            .render(
                manifest=manifest,
                summary=summary,
                header=header,
                rows=rows,
                figures={name: _figure_uri(figure, "svg") for name, figure in figures.items() if figure},
                cards=[_card(summary, cell) for cell in summary.cells[:MOST_PICTURED]],
                unfinished=[trial for trial in manifest["trials"] if trial["folder"] not in finished],
            )
        )
    write_text(folder.path / "report.html", page)
    write_text(folder.path / "paper" / "table.tex", latex_table(header, rows))

    table = Table(box=None, pad_edge=False, header_style="bold")
    for name in header:
        table.add_column(Text(SHORT_TITLES.get(name, name)), justify="right", overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    console.print(table)
    console.print(Text(f"Report: {folder.path / 'report.html'}"), soft_wrap=True)


def latex_table(header: list[str], rows: list[list[str]]) -> str:
    def escape(match: re.Match[str]) -> str:
        if match[0] in LATEX_WORDS:
            return f"\\text{LATEX_WORDS[match[0]]}{{}}"
        return f"{{{match[0]}}}" if match[0] in "[*" else f"\\{match[0]}"  # after \\, [ and * would be its options

    lines = [
        " & ".join(re.sub(r"[\\~^<>|&%$#_{}\[*]", escape, " ".join(c.split())) for c in row) + r" \\"
        for row in (header, *rows)
    ]
    start = f"\\begin{{tabular}}{{{'r' * len(header)}}}"
    return "\n".join([start, r"\hline", lines[0], r"\hline", *lines[1:], r"\hline", r"\end{tabular}", ""])


def _card(summary: Summary, cell: Cell) -> dict[str, Any]:
    with np.load(cell.results[0].pictures) as saved:
        pictures = {name: _image_uri(saved[name]) for name in ("patterns", "scenes")}
        if "panel" in saved:
            pictures |= {"panel": _image_uri(saved["panel"]), "caption": str(saved["caption"])}
        if curves := {name.removeprefix("curve_"): saved[name] for name in saved if name.startswith("curve_")}:
            pictures["precision_recall"] = _figure_uri(charts.precision_recall(curves), "png")
        if "confusion" in saved:
            pictures["confusion"] = _figure_uri(
                charts.confusion_matrix(saved["confusion"], saved["classes"].tolist()), "png"
            )
        if "stream_readings" in saved:
            events = json.loads(str(saved["stream_events"]), object_hook=lambda event: SimpleNamespace(**event))
            trace = stream_figure(
                saved["stream_readings"], events, json.loads(str(saved["stream_truth"])), width_in=4.4
            )
            pictures["stream"] = _figure_uri(trace, "png")
    details = {
        name: f"{cell[column]:,}" if isinstance(cell[column], int) else f"{cell[column]:.3f}"
        for column, name in DETAILS.items()
        if cell[column] is not None
    }
    return {"label": summary.label(cell), "score": summary.number(cell.mean), "details": details, **pictures}


def _figure_uri(figure: Figure, kind: str) -> str:
    content = io.BytesIO()
    figure.savefig(content, format=kind, dpi=110)
    return _uri("svg+xml" if kind == "svg" else kind, content)


def _image_uri(pixels: np.ndarray) -> str:
    content, image = io.BytesIO(), Image.fromarray(pixels)
    image.thumbnail((1100, 1100))
    image.save(content, "png")
    return _uri("png", content)


def _uri(kind: str, content: io.BytesIO) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content.getvalue()).decode()}"
