"""A digest of a job's settings that stays the same from one release to the next."""

import hashlib
import os

from texsynth.jobs.job import Step, Study

# Records hold digests of these options in this order, so the lists never change. Any other option
# counts only when it is set: adding one leaves finished batches up to date.
_SEARCH = "input output quality seed"
_ALWAYS = {
    "super-resolve": f"{_SEARCH} source source_mask window scale size view tileable confidence",
    "fill": f"{_SEARCH} source source_mask window also also_output mask invert_mask hole_color "
    "grow avoid corners debug_dir",
    "synthesize": f"{_SEARCH} also also_output examples size mask tileable keep_at",
    "basis": "input output window step components method mask save",
}
_NO_EFFECT = {"overwrite"}  # On a result.


def settings_digest(settings: Step) -> str:
    values = vars(settings)
    if isinstance(settings, Study):
        return text_digest(repr(list(values.items())))
    if "invert_mask" in values:  # Unsaid, it gives the same result as false.
        values = values | {"invert_mask": bool(values["invert_mask"])}
    always, options = _ALWAYS.get(settings.task, "").split(), settings.options()
    others = sorted(values.keys() - always - _NO_EFFECT)
    names = always + [name for name in others if values[name] != options[name].default]
    return text_digest(repr([(name, values[name]) for name in names]))


def text_digest(text: str) -> str:
    return hashlib.blake2b(os.fsencode(text), digest_size=10).hexdigest()
