"""YAML as editors save it, within limits that no real config comes near."""

import contextlib
import io
from collections.abc import Iterable
from typing import Any

from ruamel.yaml import YAML, YAMLError, events
from ruamel.yaml.error import MarkedYAMLError

from texsynth.errors import InputError
from texsynth.files import FilePath
from texsynth.files.opening import opened

MAX_BYTES = 16 << 20
MAX_DEPTH = 20  # A job's deepest value lies at five.
MAX_REPEATS = 500_000  # Values that aliases may add: ten shared settings in 50,000 jobs.


def read_yaml(path: FilePath) -> Any:
    with opened(path) as file:
        text = file.read(MAX_BYTES + 1)
    if len(text) > MAX_BYTES:
        raise InputError(f"{path} is past the limit of {MAX_BYTES >> 20} MiB for a config")
    try:
        # The C parser reads a long list of jobs eight times faster, but only the one in Python
        # knows all of YAML 1.2, and it explains a fault better.
        with contextlib.suppress(YAMLError):
            return _load(text, path, pure=False)
        return _load(text, path, pure=True)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise InputError(f"{path}, line {mark.line + 1}: {_explain(error)}") from error
    except (YAMLError, ValueError, TypeError) as error:
        if isinstance(error, InputError):
            raise
        cause = str(error).splitlines()[0]
        if isinstance(error, ValueError) and not isinstance(error, UnicodeError):
            raise InputError(
                f"{path}: YAML takes a value for a date or a number ({cause}): put it in quotes"
            ) from error
        raise InputError(f"{path} is not YAML in UTF-8 or UTF-16: {cause}") from error


def yaml_bytes(value: Any) -> bytes:
    writer, file = YAML(typ="safe", pure=True), io.BytesIO()
    writer.default_flow_style, writer.sort_base_mapping_type_on_output = None, False  # type: ignore[assignment]
    writer.dump(value, file)
    return file.getvalue()


def _explain(error: MarkedYAMLError) -> str:
    problem = str(error.problem or error.context).split(" with value ")[0]
    if "single document" in str(error.context):
        return "a second YAML document starts here: list all the jobs under one 'jobs:'"
    if "double-quoted" in str(error.context) and "escape" in problem:
        return f"{problem}: put a path with backslashes in single quotes"
    if "alias" in f"{error.context} {problem}" or "<scalar>" in problem:
        return f"{problem}: check the indentation, and quote a value that starts with * or {{"
    if "mapping values" in problem:
        return f"{problem}: check the indentation, and that a plain space follows each key's colon"
    return f"{problem}: indent with spaces" if "'\\t'" in problem else problem


def _load(text: bytes, path: FilePath, *, pure: bool) -> Any:
    _check_growth(YAML(typ="safe", pure=pure).parse(text), path)
    return YAML(typ="safe", pure=pure).load(text)


def _check_growth(parsed: Iterable[events.Event], path: FilePath) -> None:
    """Count what aliases would expand to, from the parser's events and before anything is built."""
    sizes: dict[str | None, float] = {}
    unfinished: list[tuple[str | None, float]] = []
    values = repeats = 0.0
    key, previous = "", None
    for event in parsed:
        if isinstance(event, events.AliasEvent):
            repeats += sizes.get(event.anchor, 1)
        elif isinstance(event, events.ScalarEvent):
            values += 1
        elif isinstance(event, events.CollectionStartEvent):
            unfinished.append((event.anchor, values + repeats))
            sizes[event.anchor] = float("inf")  # An alias inside its own anchor never ends.
            values += 1
            key = getattr(previous, "value", key)
        elif isinstance(event, events.CollectionEndEvent):
            anchor, before = unfinished.pop()
            sizes[anchor] = values + repeats - before
        if len(unfinished) > MAX_DEPTH or repeats > MAX_REPEATS:
            cause = "aliases expand too far" if repeats > MAX_REPEATS else "values nest too deeply"
            raise InputError(f"{path}, line {event.start_mark.line + 1}: {cause} at {key!r}")
        previous = event
