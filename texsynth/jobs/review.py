"""A static contact sheet of a batch: failures first, then the most doubtful results."""

import os
import re
from collections.abc import Sequence
from html import escape
from pathlib import Path
from urllib.parse import quote

from texsynth.files.atomic import write_files
from texsynth.jobs.job import Job, Study
from texsynth.jobs.record import Line, Record

PAGE_LENGTH = 1000  # A browser stays quick, since pictures load only as they come into view.

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="script-src 'none'">
<title>texsynth review</title>
<style>
body { margin: 1.5rem; background: #141414; color: #ddd; font: 14px/1.4 system-ui, sans-serif }
main { display: grid; gap: 1rem; grid-template-columns: repeat(auto-fill, minmax(24rem, 1fr)) }
figure { margin: 0; background: #202020; overflow-wrap: anywhere }
figcaption { padding: .5rem .75rem; white-space: pre-wrap }
img { display: block; width: 100%; aspect-ratio: 516 / 256 }
a { color: #9cf }
nav { margin: 1rem 0 }
.failed { border-left: 4px solid #f66 }
small { display: block; color: #aaa }
</style>
<h1>texsynth review</h1>
"""


def review_path(record: Record, page: int = 1) -> str:
    return os.path.join(record.folder, "index.html" if page == 1 else f"page-{page}.html")


def write_review(jobs: Sequence[Job], record: Record) -> None:
    lines = [(job, line) for job in jobs if (line := record.line(job))]
    lines.sort(key=lambda pair: (pair[1]["status"] != "failed", -pair[1].get("doubt", 0)))
    failures = sum(line["status"] == "failed" for _, line in lines)
    summary = (
        f"<p>{len(lines) - failures} done, {failures} failed. Failures come first, then the most "
        "doubtful results. Before is on the left, with any hole tinted, and after on the right.</p>"
    )
    starts = range(0, len(lines), PAGE_LENGTH)
    links = (
        f'<a href="{os.path.basename(review_path(record, page))}">{page}</a>'
        for page in range(1, len(starts) + 1)
    )
    navigation = f"<nav>Pages: {' '.join(links)}</nav>" if len(starts) > 1 else ""
    pages = {}
    for page, start in enumerate(starts, 1):
        cards = "\n".join(_card(*pair, record) for pair in lines[start : start + PAGE_LENGTH])
        text = f"{_HEAD}{summary}{navigation}\n<main>\n{cards}\n</main>{navigation}\n</html>\n"
        pages[review_path(record, page)] = text.encode(errors="replace")
    write_files(pages, durable=False)
    for name in os.listdir(record.folder):
        if (match := re.fullmatch(r"page-(\d+)\.html", name)) and int(match[1]) > len(starts):
            os.remove(os.path.join(record.folder, name))


def _card(job: Job, line: Line, record: Record) -> str:
    if line["status"] == "failed":
        caption = f"<b>{escape(line['input'] or line['task'])}</b>\n{escape(line['error'])}"
        return f'<figure class="failed"><figcaption>{caption}</figcaption></figure>'
    target = _link(line["output"])
    caption = f'<a href="{target}">{escape(line["output"])}</a><small>{line["task"]}'
    picture = ""
    if not isinstance(job.settings, Study):
        origin = f'<a href="{_link(line["input"])}">{escape(line["input"])}</a>'
        caption += f" of {origin}, doubt {line.get('doubt', 0):.2f}"
        source = record.preview_path(job).removeprefix(os.path.join(record.folder, ""))
        image = f'<img loading="lazy" alt="Before and after" src="{source.replace(os.sep, "/")}">'
        picture = f'<a href="{target}">{image}</a>'
    notes = "".join(f"\n{escape(note)}" for note in line.get("notes", ()))
    return f"<figure>{picture}<figcaption>{caption}{notes}</small></figcaption></figure>"


def _link(path: str) -> str:
    if os.path.isabs(path):
        return Path(path).as_uri()
    return quote(os.fsencode(f"../{path.replace(os.sep, '/')}"))
