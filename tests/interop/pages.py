"""Reads the commands that a Markdown page shows, and compares their output with the page's."""

import json
import re
from dataclasses import dataclass
from typing import Any

from processes import ROOT, attempt

# What differs from one run or machine to the next.
VARYING_FIELDS = {"queueTime", "computeTime", "simd", "workers"}
DURATION = re.compile(r"\b\d+(\.\d+)? ?(ns|µs|us|ms|s)\b")


@dataclass
class Shown:
    command: str
    output: str = ""


def blocks(text: str, language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def section(page: str, heading: str) -> str:
    """The text from a heading to the next one."""
    parts = re.split(r"^#{2,} (.*)\n", (ROOT / page).read_text(), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))[heading]


def transcript(text: str) -> list[Shown]:
    """The commands of the `console` blocks, each with the output below it."""
    shown: list[Shown] = []
    for block in blocks(text, "console"):
        unfinished = False
        for line in block.splitlines(keepends=True):
            if unfinished:
                shown[-1].command += line
            elif line.startswith("$ "):
                shown.append(Shown(line[2:]))
            else:
                shown[-1].output += line
                continue
            # bash complains of an open quote, pipe or here-document.
            unfinished = line.endswith("\\\n") or bool(
                attempt("bash", "-nc", shown[-1].command).stderr
            )
    return shown


def pieces(output: str) -> list[Any]:
    """Splits output into its JSON objects and the lines of text between them."""
    found: list[Any] = []
    while output := output.lstrip():
        try:
            piece, end = json.JSONDecoder().raw_decode(output)
        except ValueError:
            piece = None
        if not isinstance(piece, dict):
            piece = output.partition("\n")[0]
            end = len(piece)
        found.append(piece)
        output = output[end:]
    return found


def comparable(output: str) -> list[str]:
    """Output without its timings, its order of finishing, or how its results were grouped."""
    lines = []
    for piece in pieces(output):
        if isinstance(piece, str):
            lines.append(DURATION.sub("TIME", piece.rstrip()))
            continue
        for message in piece.get("results", [piece]):
            masked = {key: None if key in VARYING_FIELDS else message[key] for key in message}
            lines.append(json.dumps(masked, sort_keys=True))
    return sorted(lines)
