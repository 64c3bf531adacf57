"""OpenCV's own threads, whose count holds for the whole process."""

import cv2

from texsynth.runtime.threads import thread_count


def limit_opencv() -> None:
    if cv2.getNumThreads() > thread_count():
        cv2.setNumThreads(thread_count())
