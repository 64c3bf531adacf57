"""A static contact sheet of a batch: failures first, then the most doubtful results."""

import os
import re
from collections.abc import Sequence
from html import escape
from pathlib import Path
from urllib.parse import quote

from texsynth.errors import InputError
from texsynth.experiments.settings import Study
from texsynth.files.atomic import write_files
from texsynth.jobs.freshness import Line
from texsynth.jobs.job import Job
from texsynth.jobs.record import Record

PAGE_LENGTH = 1000  # A browser stays quick, since pictures load only as they come into view.

_IN_BROWSERS = (".png", ".jpg", ".jpeg", ".jfif", ".webp", ".avif", ".bmp", ".gif")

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
img { width: 50%; aspect-ratio: 1; object-fit: contain; vertical-align: top }
a { color: #9cf }
nav { margin: 1rem 0 }
.failed { border-left: 4px solid #f66 }
small { display: block; color: #aaa }
</style>
<h1>texsynth review</h1>
"""


def review_path(record: Record, page: int = 1) -> str:
    return os.path.join(record.folder, "index.html" if page == 1 else f"page-{page}.html")


def check_report(record: Record) -> None:
    """Refuse a folder whose record or pages are someone else's."""
    foreign = [record.path] if record.is_foreign else []
    for page in _pages(record):
        with open(page, "rb") as file:
            foreign += [] if b"<title>texsynth review</title>" in file.read(len(_HEAD)) else [page]
    if foreign:
        raise InputError(
            f"the report would replace {foreign[0]}: move it, or give another --report"
        )


def write_review(jobs: Sequence[Job], record: Record) -> None:
    lines = [(job, line) for job in jobs if (line := record.line(job))]
    lines.sort(key=lambda pair: (pair[1]["status"] != "failed", -pair[1].get("doubt", 0)))
    failures = sum(line["status"] == "failed" for _, line in lines)
    summary = (
        f"<p>{len(lines) - failures} done, {failures} failed. Failures come first, then the most "
        "doubtful results. Before is on the left, and after on the right, with holes outlined.</p>"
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
    for path in set(_pages(record)) - pages.keys():
        os.remove(path)
    # Those of 0.1.0 showed the inputs too, with whatever was to be removed from them.
    for old in Path(record.folder, ".previews").glob("??/" + "[0-9a-f]" * 20 + ".jpg"):
        old.unlink()


def _pages(record: Record) -> list[str]:
    names = os.listdir(record.folder) if os.path.isdir(record.folder) else []
    pages = [name for name in sorted(names) if re.fullmatch(r"(index|page-\d+)\.html", name)]
    return [os.path.join(record.folder, name) for name in pages]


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
        # The input is shown from where it lies, since a copy would travel with the results.
        if line["input"].lower().endswith(_IN_BROWSERS) and not line["in_place"]:
            picture = _image(_link(line["input"]), _link(line["input"]), "Input")
        preview = source.replace(os.sep, "/") if "written" in line else target
        picture += _image(preview, target, "Result")
    notes = "".join(f"\n{escape(note)}" for note in line.get("notes", ()))
    return f"<figure>{picture}<figcaption>{caption}{notes}</small></figcaption></figure>"


def _image(source: str, target: str, name: str) -> str:
    return f'<a href="{target}"><img loading="lazy" alt="{name}" src="{source}"></a>'


def _link(path: str) -> str:
    if os.path.isabs(path):
        return Path(path).as_uri()
    return quote(os.fsencode(f"../{path.replace(os.sep, '/')}"))
