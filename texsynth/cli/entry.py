"""The process around a command: how it starts, and how each kind of ending is reported.

Nothing slow is imported here, so that Ctrl-C is caught from the first moment.
"""

import gc
import signal
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn

_INTERRUPTED = 128 + signal.SIGINT
# More than the imports make. At the usual 700, collecting garbage takes a fifth of their time.
_OBJECTS_PER_COLLECTION = 1_000_000


def main() -> NoReturn:
    try:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # Tidy up as for Ctrl-C.
        sys.unraisablehook = _interrupt_again
        gc.set_threshold(_OBJECTS_PER_COLLECTION)
        status = run(sys.argv[1:], _set_up)
    except KeyboardInterrupt:
        print("Error: interrupted", file=sys.stderr)
        status = _INTERRUPTED
    for number in signal.SIGINT, signal.SIGTERM:  # It is ending anyway.
        signal.signal(number, signal.SIG_IGN)
    gc.freeze()  # Or else Python spends a sixth of a second on numba's objects as it exits.
    sys.exit(status)


def _interrupt_again(lost: "sys.UnraisableHookArgs") -> None:
    """Python prints and drops a Ctrl-C that comes during a callback, as in imports and in numba."""
    if not isinstance(lost.exc_value, KeyboardInterrupt):
        return sys.__unraisablehook__(lost)
    import threading

    return threading.Timer(0.01, signal.raise_signal, [signal.SIGINT]).start()


def _set_up() -> None:
    from texsynth.jobs.process import set_up_process  # Help does not wait for `logging`.

    set_up_process()


def run(arguments: Sequence[str], set_up: Callable[[], None] = lambda: None) -> int:
    """Run a command, after `set_up`, and return its exit status."""
    import click

    from texsynth.cli.commands import texsynth
    from texsynth.cli.report import complain
    from texsynth.errors import InputError

    try:
        status = texsynth.main(
            arguments, "texsynth", standalone_mode=False, windows_expand_args=False, obj=set_up
        )
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.ClickException as error:
        complain(error.format_message())
        return error.exit_code
    except InputError as error:
        complain(str(error))
        return 1
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return 1
    except click.Abort:
        complain("interrupted")
        return _INTERRUPTED
    return status or 0
