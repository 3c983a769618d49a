"""A study that the application uses: the plan that it runs, and its use since the last report."""

import threading
from contextlib import suppress
from typing import Any

import pyopencl as cl

from hone._executable import Executable, is_pending
from hone._protocol import duration

MOST_SAMPLES = 8

# The launches of a run on a queue, or the wall nanoseconds of one on the host's memory.
Sample = list[cl.Event] | int


class ServedStudy:
    """Safe from any thread."""

    def __init__(self, revision: int, executable: Executable) -> None:
        self.revision = revision
        self._lock = threading.Lock()
        self._executable = executable
        self._previous: Executable | None = None  # The last that ran, until the current one has.
        self._used = False
        self._has_run = False
        self._call_count = 0
        self._samples: list[Sample] = []

    def look(self) -> Executable:
        """The current plan. Puts the study in the next report."""
        self._used = True
        return self._executable

    def count_run(self, executable: Executable, sample: Sample, timed: bool) -> None:
        with self._lock:
            self._used = True
            self._call_count += 1
            if executable is not self._executable:
                return
            # A driver may finish building during a plan's first run.
            if timed and self._has_run and len(self._samples) < MOST_SAMPLES:
                self._samples.append(sample)
            self._has_run, self._previous = True, None

    def swap(self, executable: Executable) -> None:
        with self._lock:
            if self._has_run:
                self._previous = self._executable
            self._executable, self._has_run, self._samples = executable, False, []

    def retreat(self, executable: Executable) -> bool:
        """For a plan that found no room: if it is new, goes back to the last that ran.

        Returns whether there is now another plan to run.
        """
        with self._lock:
            if executable is self._executable and self._previous is not None:
                self._executable, self._previous, self._has_run = self._previous, None, True
            return executable is not self._executable

    def _take_times(self) -> list[dict[str, int]]:
        times = []
        unfinished: list[Sample] = []
        for events in self._samples:
            if isinstance(events, int):
                times.append(duration(events))
                continue
            # A run that failed has no time, and the application learns of it from its own queue.
            with suppress(cl.Error):
                if is_pending(events[-1]):
                    unfinished.append(events)
                else:
                    times.append(duration(events[-1].profile.end - events[0].profile.start))
        self._samples = unfinished
        return times

    def take_report(self, even_if_idle: bool) -> dict[str, Any] | None:
        """The fields of a TimingReport, if there has been any use or `even_if_idle`.

        It waits for no run.
        """
        with self._lock:
            times = self._take_times()
            idle = not self._used and not times
            if idle and not even_if_idle:
                return None
            report: dict[str, Any] = {"call_count": self._call_count, "times": times, "idle": idle}
            if self._executable.trial_id is not None:
                report["trial_id"] = self._executable.trial_id
            self._used, self._call_count = False, 0
            return report
