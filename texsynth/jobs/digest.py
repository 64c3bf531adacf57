"""A digest of a job's settings that stays the same from one release to the next."""

import hashlib
import os

from texsynth.experiments.settings import Study
from texsynth.jobs.job import Step

# Records hold digests of these options in this order, so the lists never change. Any other option
# counts only when it is set: adding one leaves finished batches up to date.
_SEARCH = "input output quality seed"
_COMPARISON = "seed images window components max_side"
_ALWAYS = {
    "super-resolve": f"{_SEARCH} source source_mask window scale size view tileable confidence",
    "fill": f"{_SEARCH} source source_mask window also also_output mask invert_mask hole_color "
    "grow avoid corners debug_dir",
    "synthesize": f"{_SEARCH} also also_output examples size mask tileable keep_at",
    "basis": "input output window step components method mask save",
    "table1": f"{_COMPARISON} repeats",
    "fig3": _COMPARISON,
    "fig4": f"{_COMPARISON} ratio top",
    "fig5": _COMPARISON,
    "fig6": f"{_COMPARISON} apart neighbours queries",
    "fig7": "seed facade crop source zoom texture hole scale window components quality max_side",
    "klt": "seed images window steps max_side people lights",
    "evaluate": "seed images scales degradations fill max_side quality",
}
_NO_EFFECT = {"overwrite"}  # On a result.


def settings_digest(settings: Step) -> str:
    values = vars(settings)
    if "invert_mask" in values:  # Unsaid, it gives the same result as false.
        values = values | {"invert_mask": bool(values["invert_mask"])}
    always, options = _ALWAYS.get(settings.task, "").split(), settings.options()
    others = sorted(values.keys() - always - _NO_EFFECT)
    names = always + [name for name in others if values[name] != options[name].default]
    if isinstance(settings, Study):
        return text_digest(_study_text(settings, [name for name in names if name != "output"]))
    return text_digest(repr([(name, values[name]) for name in names]))


def _study_text(study: Study, names: list[str]) -> str:
    """An experiment's settings, spelt as records have them."""
    values, options = vars(study), study.options()
    listed = ", ".join(
        f"{name}={list(values[name]) if options[name].many else values[name]!r}" for name in names
    )
    title = "Comparison" if study.task in ("fig3", "fig5") else study.task.title()
    task, output = ("task", study.task), ("output", study.output)
    return f"[{task}, ('settings', {title}({listed})), {output}]"


def text_digest(text: str) -> str:
    return hashlib.blake2b(os.fsencode(text), digest_size=10).hexdigest()
