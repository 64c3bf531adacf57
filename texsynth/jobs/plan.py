"""Steps, with their folders and patterns, become jobs with plain paths."""

import contextlib
import functools
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeGuard

from texsynth.errors import InputError
from texsynth.experiments.settings import Study
from texsynth.files.finding import Pattern, is_picture, is_wild
from texsynth.files.formats import lossless_suffix, output_format
from texsynth.jobs.common_settings import PictureSettings, WithMaps
from texsynth.jobs.conflicts import link_and_check
from texsynth.jobs.history import REPORT_ENDING, History
from texsynth.jobs.identity import identifier
from texsynth.jobs.job import Job, Step
from texsynth.jobs.lending import settle_inputs
from texsynth.jobs.places import Places
from texsynth.jobs.settings import Fill
from texsynth.options.schema import Option
from texsynth.options.values import ARCHIVE, FOLDER, OUTPUT, READ, WRITTEN, Kind

NAME = "{name}"
_SUFFIX = "\0"  # In a template: the input's own suffix, or .png if that would lose anything.
_PHOTOGRAPHS = ("source", "examples")  # Options whose pictures may be inputs in their own right.

Filler = Callable[[str, str], list[str]]  # From a picture's name and suffix to paths.


def is_batch(step: Step) -> TypeGuard[PictureSettings]:
    return isinstance(step, PictureSettings) and (is_wild(step.input) or os.path.isdir(step.input))


def output_folder(step: PictureSettings) -> str:
    """The top of a batch's output."""
    start, *named = step.output.split(NAME)
    return os.path.dirname(start) if named or is_picture(start) else start


def report_folder(step: PictureSettings) -> str | None:
    """Where a command keeps its record, if it is a batch."""
    return os.path.join(output_folder(step), f"texsynth{REPORT_ENDING}") if is_batch(step) else None


def passed_over(steps: Sequence[Step]) -> list[str]:
    """The files in the steps' folders that are not taken for pictures, but for reports."""
    inputs = dict.fromkeys(step.input for step in steps if is_batch(step))
    paths = dict.fromkeys(path for each in inputs for path in Pattern(each).passed_over())
    return [path for path in paths if not os.path.dirname(path).endswith(REPORT_ENDING)]


def plan(steps: Sequence[Step], history: History | None = None) -> list[Job]:
    """All the jobs, in order, or an error if they would tread on one another."""
    history, places, identify = history or History(), Places(), identifier()
    jobs: list[Job] = []
    bystanders: list[Fill] = []
    templates = [os.path.abspath(step.output) for step in steps]
    last_use = {template: number for number, template in enumerate(templates)}

    def results_among(pictures: Collection[str]) -> set[str]:
        """What this step or a later one wrote, and what any run made from another of them."""
        own = {path for path in pictures if last_use.get(history.made.get(path, ""), -1) >= number}
        return own | {path for path in history.derived(pictures) if not places.is_promised(path)}

    for number, step in enumerate(steps):
        if isinstance(step, Study):
            inputs = [str(path) for path in step.inputs()]
            outputs = [os.path.join(step.output, "config.yaml")]
            jobs.append(Job(step, inputs, outputs, number, templates[number]))
            continue
        new, named = _jobs_of(step, places, results_among), step.paths(WRITTEN)
        bystanders += _masked_sources(step, [settings for settings, _ in new], places)
        for settings, problem in new:
            outputs = settings.paths((OUTPUT, ARCHIVE))
            typed = tuple(path for path in outputs if path in named)
            jobs.append(Job(settings, [], outputs, number, templates[number], problem, typed))
        if number + 1 < len(steps):
            places.promise(path for job in jobs[-len(new) :] for path in job.outputs)
    settle_inputs(jobs, bystanders, identify)
    link_and_check(jobs, history.made, identify)
    return jobs


def _jobs_of(
    step: PictureSettings, places: Places, results_among: Callable[[Collection[str]], set[str]]
) -> list[tuple[PictureSettings, str | None]]:
    batch = is_wild(step.input) or (
        os.path.isdir(step.input) if is_picture(step.input) else places.is_folder(step.input)
    )
    step = _with_map_outputs(_with_templates(step, batch))
    fillers = {
        option: [_filler(option, path, places) for path in step.values_of(option)]
        for option in step.path_options()
        if option.name != "input" and step.values_of(option)
    }
    if not batch:
        return [_filled(step, fillers, step.input, os.path.basename(step.input))]
    pattern = Pattern(step.input)
    paths = {os.path.join(pattern.folder, below): below for below in places.matching(pattern)}
    jobs = {
        os.path.abspath(path): _filled(step, fillers, path, below) for path, below in paths.items()
    }
    # Masks and maps often lie among their pictures.
    helpers = [each for each in fillers if each.kind in READ and each.name not in _PHOTOGRAPHS]
    helping = {
        helper
        for path, (settings, _) in jobs.items()
        for option in helpers
        for helper in map(os.path.abspath, _helping(settings, option))
        if helper != path
    }
    left_out = helping | results_among(jobs)
    if kept := [job for path, job in jobs.items() if path not in left_out]:
        return kept
    raise InputError(f"found no pictures in {step.input}")


def _helping(settings: PictureSettings, option: Option) -> tuple[str, ...]:
    """The last of each group: an example may be an input, but its strokes are none."""
    return settings.values_of(option)[option.kind.arity - 1 :: option.kind.arity]


def _masked_sources(step: PictureSettings, jobs: Sequence[Any], places: Places) -> list[Fill]:
    """The sources beside the inputs that are no inputs, yet have masks among the step's own."""
    if not (isinstance(step, Fill) and step.mask and step.source) or jobs[0].mask == step.mask:
        return []
    folder = Pattern(step.input).folder if is_batch(step) else os.path.dirname(step.input)
    root = os.path.join(os.path.abspath(folder), "")
    find_mask, found = _filler(step.options()["mask"], step.mask, places), []
    for path in sorted({path for job in jobs for path in job.source} - {job.input for job in jobs}):
        if (full := os.path.abspath(path)).startswith(root):
            with contextlib.suppress(InputError):
                (mask,) = find_mask(*os.path.splitext(full.removeprefix(root)))
                if os.path.isfile(mask):
                    found.append(replace(step, input=path, mask=mask, avoid=None))
    return found


def _filled(
    step: PictureSettings, fillers: Mapping[Option, list[Filler]], path: str, below: str
) -> tuple[PictureSettings, str | None]:
    """The step's settings for one picture, and what is wrong with them if anything is."""
    name, suffix = os.path.splitext(below)
    changed: dict[str, Any] = {"input": path}
    problem = None
    for option, parts in fillers.items():
        try:
            paths = tuple(found for fill in parts for found in fill(name, suffix))
        except InputError as error:
            problem = problem or str(error)
        else:
            changed[option.name] = paths if option.many else paths[0]
    settings = type(step)(**vars(step) | changed)
    if not problem and (conflict := settings.conflict()):
        problem = f"{path}: {conflict.format_map({name: name for name in step.options()})}"
    return settings, problem


def _filler(option: Option, template: str, places: Places) -> Filler:
    if option.kind in WRITTEN:
        return lambda name, suffix: [
            template.replace(_SUFFIX, lossless_suffix(suffix)).replace(NAME, name)
        ]
    if template in option.kind.words:
        return lambda name, suffix: [template]
    wild = is_wild(template)
    folder = not is_picture(template) and places.is_folder(template)
    if not (wild or folder):
        return lambda name, suffix: [template.replace(NAME, name)]

    def look_up(name: str, suffix: str) -> list[str]:
        if wild:
            found = places.fitting(template, name)
        else:
            found = places.starting(os.path.join(template, f"{name}."), r"[^.]+")
        if not found:
            raise InputError(
                f"found no picture that fits {template.replace(NAME, name)}"
                if wild
                else f"{template} is a folder, and holds no picture named {name}"
            )
        if len(found) > 1 and not (wild and option.many):
            raise InputError(f"both {found[0]} and {found[1]} could be meant: keep one")
        return found

    return look_up


def _with_templates(step: PictureSettings, batch: bool) -> PictureSettings:
    """An output that names a folder becomes a path in it, for each picture."""

    def template(kind: Kind, path: str) -> str:
        if kind is FOLDER:
            return os.path.join(path, NAME) if batch and NAME not in path else path
        is_file = is_picture(path) or path.endswith(".npz")
        if path.endswith(("/", os.sep)) or (batch and not is_file and NAME not in path):
            suffix = ".npz" if kind is ARCHIVE else _SUFFIX
            return os.path.join(path, NAME + suffix)
        if NAME not in path and os.path.isdir(step.input):
            raise InputError(
                f"{step.input} is a folder, but {path} is one file: name a picture, "
                f"or give an output that is a folder or has {NAME} in it"
            )
        if kind is OUTPUT and not os.path.isdir(path):
            output_format(path)
        return path

    for kind in WRITTEN:
        step = step.with_paths(functools.partial(template, kind), (kind,))
    return step


def _with_map_outputs(step: PictureSettings) -> PictureSettings:
    """From wall.png to big.png, the map normal.png or wall_normal.png gives big_normal.png."""
    if not isinstance(step, WithMaps) or step.also_output:
        return step
    own = os.path.splitext(os.path.basename(step.input))[0]
    start = step.output[:-1] if step.output.endswith(_SUFFIX) else os.path.splitext(step.output)[0]
    outputs = []
    for path in step.also[:: step.example_count()]:
        folder, file = os.path.split(os.path.join(path, "") if os.path.isdir(path) else path)
        stem, suffix = os.path.splitext(file.replace(NAME, own))
        kind = "" if stem == own else stem.removeprefix(f"{own}_").removeprefix(f"{own}-")
        kind = kind or os.path.basename(os.path.abspath(folder))
        outputs.append(f"{start}_{kind}{lossless_suffix(suffix)}")
    return replace(step, also_output=tuple(outputs))
