"""Settings for a process that is texsynth's own: the command, or one of its workers."""

import logging
import os
import sys
import warnings


class _ToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, since a progress bar takes the stream over while it shows.
        print(self.format(record), file=sys.stderr)


def set_up_process(log_level: int = logging.INFO, blas_threads: int | None = None) -> None:
    """Call this before NumPy is imported."""
    # Libraries remark on odd but readable files. Real faults come back as errors.
    logging.getLogger().addHandler(logging.NullHandler())
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
    logger = logging.getLogger("texsynth")
    logger.handlers = [_ToStderr()]
    logger.setLevel(log_level)
    if blas_threads:
        for library in ("OPENBLAS", "MKL", "OMP"):
            os.environ[f"{library}_NUM_THREADS"] = str(blas_threads)
