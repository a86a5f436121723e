"""Tables of numbers as scopes, LabVIEW, spreadsheets and print() write them."""

import csv
import itertools
import json
import re
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np

from .recording import Recording

NUMBER = re.compile(r"[+-]?(\d[\d.,' ]*|[.,]\d+)([eE][+-]?\d+)?|[+-]?(nan|inf|infinity)", re.I)
PRINTED = re.compile(r"(?:np\.\w+|tensor|array)\(([^()]*)\)")
COMMENT = re.compile(r"\s*#(?![A-Z/0]+[!?]|N/A)")  # but not a spreadsheet's error
ONE_OR_TWO = re.compile(r"[+-]?\d+(,\d+)?([eE][+-]?\d+)?")
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
TIME = re.compile(r"^(t|x|n|i|x_value|time\w*|sec\w*|zeit|index|samples?)\b", re.I)
SECONDS = {"ms": 1e-3, "us": 1e-6, "\u03bcs": 1e-6, "ns": 1e-9}
SAMPLE = 4000  # lines that decide the dialect


def is_text(path: Path) -> bool:
    with path.open("rb") as file:
        return not re.search("[\x00-\x08\x0e-\x19]", _decode(file.read(4096)))


def _decode(content: bytes) -> str:
    return content.decode(json.detect_encoding(content), errors="replace")


def read_text(path: Path, decimal: str | None = None) -> Recording:
    """`decimal` is "," or ".", for the rare file that leaves it open."""
    if not is_text(path):
        raise ValueError(f"{path} is not text: save it as CSV, or give --dtype if it is raw binary")
    text = unicodedata.normalize("NFKC", _decode(path.read_bytes())).replace("\u2212", "-")
    if re.search(r"\(\s*\[?[-\d]|^\s*\[\s*[-\d]", text[:4096] + text[-4096:]):
        text = PRINTED.sub(r"\1", text).translate(str.maketrans("[]", "  "))
    lines = text.splitlines()
    separator = _separator(path, lines, decimal)
    first, last, used = _block(path, lines, separator)
    header = [_cells(line, separator) for line in lines[:first] if line.strip(' \t,;"')]
    rows, numbers = lines[first:last], range(first + 1, last + 1)
    one_row = len(rows) == 1
    if one_row:  # read as a column
        cells = _cells(rows[0], separator)[used[0] : used[-1] + 1]
        rows, numbers, used, separator = [cell or "nan" for cell in cells], [first + 1] * len(cells), [0], "\t"  # type: ignore[assignment]
    table = _numbers(path, rows, numbers, separator, used, decimal)
    return _recording(path, table, ["0"] if one_row else _names(header, used), [] if one_row else header)


def _cells(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return line.split()
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def _separator(path: Path, lines: list[str], decimal: str | None) -> str | None:
    """The character between cells; None is any blank."""
    sample = [re.sub(r'"[^"]*"', "0.0", line).strip() for line in lines[-SAMPLE:] if re.search(r"\d", line)]
    sample = [line for line in sample if not re.search(r"[a-df-z]{2}|^#", line, re.I)] or sample

    def usual(pattern: str) -> bool:
        return 2 * sum(bool(re.search(pattern, line)) for line in sample) > len(sample)

    if found := next((mark for mark in "\t;|" if usual(re.escape(mark))), None):
        return found
    if usual(r"\d +[-+\d]") and not usual(r"\.\d*,|, |,$|:\d\d,"):
        return None
    if not any("," in line for line in sample) or decimal == ",":
        return "\t"
    if decimal == "." and not all("," in line for line in sample[1:]):  # thousands
        return "\t"
    alike = [line for line in sample if ONE_OR_TWO.fullmatch(line)]
    if decimal == "." or len(alike) < 0.8 * len(sample):
        return ","
    # Each line is like 12,5: one number, or two?
    left, _, right = zip(*(line.partition(",") for line in alike), strict=True)
    if any(re.match(r"0\d|\d+[eE]|$", digits) for digits in right):
        return "\t"
    if len(left) > 2 and set(np.diff([int(number) for number in left])) == {1}:
        return ","
    above = itertools.takewhile(lambda line: not ONE_OR_TWO.fullmatch(line.strip()), lines)
    if titles := [line for line in above if line.strip()]:
        return "," if "," in titles[-1] else "\t"
    raise ValueError(f"in {path}, {sample[-1]!r} could be one number or two: give --decimal , or --decimal .")


def _block(path: Path, lines: list[str], separator: str | None) -> tuple[int, int, list[int]]:
    """The first line of numbers, the line after the last, and their numeric columns."""

    def numeric(line: str) -> tuple[int, ...]:
        return tuple(place for place, cell in enumerate(_cells(line, separator)) if NUMBER.fullmatch(cell))

    shapes = [numeric(line) for line in lines[-200:]]
    if not (used := max(filter(None, shapes), key=lambda shape: shapes.count(shape) * len(shape), default=None)):
        raise ValueError(f"{path} holds no numbers")
    alike = [_cells(line, separator) for line, shape in zip(lines[-200:], shapes, strict=True) if shape == used]
    texts = [(place, cell) for cells in alike for place, cell in enumerate(cells) if cell and place not in used]
    words = {place for place, times in Counter(place for place, _ in texts).items() if 2 * times > len(alike)}
    stamps = {place for place in words if alike[-1][place:] and alike[-1][place][:1].isdecimal()}
    words |= {place for place, _ in texts if place > used[-1]}  # comments

    def is_row(line: str) -> bool:
        """Numbers where the table has them, perhaps with gaps, and words only where it has words."""
        cells, found = _cells(line, separator), numeric(line)
        if (
            COMMENT.match(line)
            or not set(found) & set(used)
            or (not words and len(used) > 8 and 2 * len(found) < len(used))
        ):
            return False
        if any(not cell[:1].isdecimal() for place, cell in enumerate(cells) if place in stamps):
            return False
        return all(not cell or place in words or (place in found and place in used) for place, cell in enumerate(cells))

    first = next((number for number, line in enumerate(lines) if is_row(line)), len(lines))
    # A preamble's line may look like a row, so the table starts after the last text near the top.
    near = range(first, min(len(lines) // 2, first + 64))
    titles = [
        n for n in near if re.search(r"[a-df-z]", lines[n], re.I) and not is_row(lines[n]) and not numeric(lines[n])
    ]
    if titles and (words or sum(map(is_row, lines[first : titles[-1]])) < titles[-1] - first):
        first = next(number for number in range(titles[-1], len(lines)) if is_row(lines[number]))
    if first == len(lines):
        raise ValueError(f"{path} holds no table of numbers")
    if first >= 2:  # a damaged first row lies between the titles and the table, and must not pass for a preamble
        title, damaged, sound = (_cells(line, separator) for line in lines[first - 2 : first + 1])
        first -= (
            len(title) == len(damaged) == len(sound) > 1
            and not numeric(lines[first - 2])
            and bool(numeric(lines[first - 1]))
        )
    return first, next(number for number in range(len(lines), 0, -1) if is_row(lines[number - 1])), list(used)


def _numbers(
    path: Path, rows: list[str], numbers: range, separator: str | None, used: list[int], decimal: str | None
) -> np.ndarray:
    cut = [_cells(row, separator) for row in rows[-SAMPLE:]]
    columns = [[cells[place] for cells in cut if place < len(cells)] for place in used]
    sample = [cell for column in columns for cell in column]
    commas = [cell for cell in sample if "," in cell]
    if decimal is None:
        for column in columns:  # as in 987 and 1,234
            marked = [cell for cell in column if re.search("[.,]", cell)]
            hundreds = any(re.fullmatch(r"[+-]?\d{3}", cell) for cell in column)
            if marked and hundreds and all(map(THOUSANDS.fullmatch, marked)):
                raise ValueError(
                    f"in {path}, {marked[0]!r} could have a decimal or a thousands mark: give --decimal , or ."
                )
        is_decimal = (cell.rfind(",") > cell.rfind(".") and cell.count(",") == 1 for cell in commas)
        decimal = "," if commas and all(is_decimal) else "."
    marks = str.maketrans({",": ".", ".": None} if decimal == "," else {",": None}) | dict.fromkeys(map(ord, "' "))
    grouped = any("." in cell for cell in sample) if decimal == "," else bool(commas)
    if not grouped and not (commas and separator == ","):
        try:  # NumPy's reader is ten times faster, and takes a table without gaps
            plain = (row.replace(",", ".") for row in rows) if commas else rows
            return np.loadtxt(plain, delimiter=separator, usecols=used, quotechar='"', comments=None, ndmin=2)
        except ValueError:
            pass
    table = []
    for number, row in zip(numbers, rows, strict=True):
        cells = _cells(row, separator)
        if any(cells) and not COMMENT.match(row):
            cells = [cells[place] if place < len(cells) else "" for place in used]
            try:
                table.append([float(cell.translate(marks) or "nan") for cell in cells])
            except ValueError:
                raise ValueError(f"line {number} of {path} is not a row of numbers: {row[:60]!r}") from None
    return np.array(table)


def _names(header: list[list[str]], used: list[int]) -> list[str]:
    """From the lowest line above the table that names each column differently, or else their numbers from 0."""
    for cells in reversed(header):
        names = [cells[place].lstrip("# ") for place in used if place < len(cells)]
        if len(set(filter(None, names))) == len(used) and not any(map(NUMBER.fullmatch, names)):
            above = header[header.index(cells) - 1] if header.index(cells) else []
            is_units = (
                names[-1].lower().startswith("volt") and len(above) == len(cells) and len(set(above)) == len(above)
            )
            return [above[place] for place in used] if is_units else names
    return [str(place) for place in used]


def _recording(path: Path, table: np.ndarray, names: list[str], header: list[list[str]]) -> Recording:
    """A column that only rises is time or an index, if its name says so or it leads the others."""
    arrays, rate = dict(zip(names, table.T, strict=True)), None
    for place, name in enumerate(names):
        steps = np.diff(arrays[name])
        steps = steps[np.isfinite(steps)]
        title = " ".join([name, *(cells[place] for cells in header[-1:] if place < len(cells))])
        named = any(TIME.match(word) for word in title.split())
        leads = name == next(iter(arrays)) and len(arrays) > 1
        if len(steps) < 2 or not ((named and (steps >= 0).all()) or (leads and (steps > 0).all())):
            continue
        unit = next((size for unit, size in SECONDS.items() if re.search(rf"[(\[/_ ]{unit}\b", title)), 1.0)
        if steps.any() and (unit != 1 or (steps != 1).any()):
            rate = 1 / float(unit * steps.mean())
        del arrays[name]
    if not arrays:
        raise ValueError(f"{path} holds times or an index, and no readings")
    if len(header) > 1 and "Increment" in header[-2]:  # Rigol gives the step there, and numbers the rows
        rate = 1 / float(header[-1][header[-2].index("Increment")].replace(",", "."))
    return Recording(path, arrays, dict.fromkeys(arrays, rate) if rate else {}, is_table=True)
