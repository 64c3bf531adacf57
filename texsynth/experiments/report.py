"""What an experiment found, and the files that record it."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from texsynth.errors import InputError
from texsynth.files.atomic import write_files
from texsynth.files.seal import digest, file_digest
from texsynth.files.yaml import yaml_bytes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Row = dict[str, Any]

_CONFIG = "config.yaml"
_CONFIG_HEADER = b"# Every setting of the run that wrote this folder. The next run replaces it.\n"
_WROTE = b"# Digests of the files that it wrote: "
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")  # A spreadsheet would run such a cell.


@dataclass(frozen=True)
class Findings:
    """Figures and tables by the stem of their file, and lines for a person to read."""

    figures: Mapping[str, "Figure"]
    tables: Mapping[str, Sequence[Row]]
    summary: Sequence[str]
    failures: Sequence[str] = ()


@dataclass(frozen=True)
class Report:
    files: tuple[Path, ...]
    summary: tuple[str, ...]
    failures: tuple[str, ...]


def check_folder(folder: Path) -> None:
    """Refuse a folder where the resolved config would replace one that a person wrote."""
    config = folder / _CONFIG
    if config.is_file() and not config.read_bytes().startswith(_CONFIG_HEADER.strip()):
        raise InputError(f"the output would replace {config}: choose another folder")


def write_findings(
    findings: Findings, config: Mapping[str, Any], folder: Path, inputs: Sequence[Path]
) -> Report:
    contents = {
        **{folder / f"{stem}.png": _png(figure) for stem, figure in findings.figures.items()},
        **{folder / f"{stem}.csv": _csv(rows) for stem, rows in findings.tables.items()},
    }
    digests = " ".join(map(digest, contents.values())).encode()
    contents[folder / _CONFIG] = _CONFIG_HEADER + yaml_bytes(config) + _WROTE + digests + b"\n"
    if replaced := {path.resolve() for path in contents} & {path.resolve() for path in inputs}:
        raise InputError(
            f"the output would replace the input {min(replaced)}: choose another folder"
        )
    _check_own(folder, contents)
    write_files({str(path): content for path, content in contents.items()})
    return Report(tuple(contents), tuple(findings.summary), tuple(findings.failures))


def _check_own(folder: Path, contents: Mapping[Path, bytes]) -> None:
    """A plot or a table is replaced only if it is as the last run's config says it was written."""
    config = folder / _CONFIG
    earlier = config.read_bytes() if config.is_file() else _WROTE
    if _WROTE not in earlier:  # 0.1.0 kept no digests.
        return
    own = earlier.rpartition(_WROTE)[2].decode(errors="replace").split()
    for path, content in contents.items():
        if path != config and file_digest(path) not in (None, digest(content), *own):
            raise InputError(f"the output would replace {path}: move it, or choose another folder")


def _png(figure: "Figure") -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="png")
    return file.getvalue()


def _csv(rows: Sequence[Row]) -> bytes:
    file = io.StringIO()
    writer = csv.DictWriter(file, list({key: None for row in rows for key in row}))
    writer.writeheader()
    writer.writerows({key: _cell(value) for key, value in row.items()} for row in rows)
    return file.getvalue().encode(errors="backslashreplace")


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(_FORMULA_STARTS) else value
    return value if value is None or isinstance(value, int) else f"{value:.6g}"
