"""The studies that a client used last, and the thread that keeps their plans current."""

import os
import threading
import time
from collections import OrderedDict
from contextlib import suppress
from typing import Any

from hone._errors import Error, UncheckedError
from hone._executable import Programs, choose
from hone._link import Key, Link
from hone._protocol import optional
from hone._served_study import ServedStudy

FAILED_PRECONDITION = 9
MOST_STUDIES = 1000  # As many as one batch of reports may hold.
ROUND_INTERVAL_S = 0.25
HEARTBEAT_INTERVAL_S = 3.0  # The daemon takes a process for a stranger after 10 s of silence.
CHECK_POLL_INTERVAL_S = 0.05


class Studies:
    """Safe from any thread."""

    def __init__(self, link: Link, programs: Programs, allow_unchecked: bool) -> None:
        self._link = link
        self._programs = programs
        self._allow_unchecked = allow_unchecked
        self._lock = threading.Lock()
        self._recent: OrderedDict[Key, ServedStudy] = OrderedDict()
        self._process = os.getpid()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._loop, name="hone", daemon=True)

    def find(self, key: Key) -> ServedStudy | None:
        with self._lock:
            if (study := self._recent.get(key)) is not None:
                self._recent.move_to_end(key)
            return study

    def fetch(self, key: Key, may_start: bool, check_wait: float) -> ServedStudy:
        """Asks the daemon, builds the plan and keeps it."""
        give_up = time.monotonic() + check_wait
        while True:
            answer = self._link.best(key, may_start)
            if executable := choose(answer, self._allow_unchecked, self._programs):
                break
            if time.monotonic() >= give_up:
                raise UncheckedError(
                    answer.failure
                    or f"no plan for {key.workload} has been checked at these sizes yet, and it "
                    "has no reference that may run meanwhile; try again, or tune it first"
                )
            time.sleep(CHECK_POLL_INTERVAL_S)
        with self._lock:
            study = self._recent.setdefault(key, ServedStudy(answer.revision, executable))
            if len(self._recent) > MOST_STUDIES:
                self._recent.popitem(last=False)
            if self._thread.ident is None:
                self._thread.start()
        return study

    def close(self) -> None:
        """Sends a last report, and waits for a build that is under way."""
        if self._process != os.getpid():
            return
        self._stopping.set()
        # The garbage collector may call this on the thread itself, which may hold any lock.
        if self._thread is threading.current_thread():
            return
        self._link.close([(key, report) for key, _, report in self._take_reports(False)])
        if self._thread.is_alive():
            self._thread.join()
        with self._lock:
            self._recent.clear()

    def _take_reports(self, even_if_idle: bool) -> list[tuple[Key, ServedStudy, dict[str, Any]]]:
        with self._lock:
            studies = list(self._recent.items())
        reports = [(key, study, study.take_report(even_if_idle)) for key, study in studies]
        return [(key, study, report) for key, study, report in reports if report]

    def _loop(self) -> None:
        last_heartbeat = 0.0
        while not self._stopping.wait(ROUND_INTERVAL_S):
            # A heartbeat also asks after the idle studies, whose plans may have been withdrawn.
            if heartbeat := time.monotonic() >= last_heartbeat + HEARTBEAT_INTERVAL_S:
                last_heartbeat = time.monotonic()
            used = self._take_reports(heartbeat)
            if not used and not heartbeat:
                continue
            # Whatever fails is left to a later round. gRPC's ValueError means a closed channel.
            with suppress(Error, ValueError):
                receipts = self._link.report([(key, report) for key, _, report in used])
                changed = []
                for (key, study, _), receipt in zip(used, receipts, strict=True):
                    revision = optional(receipt, "revision")
                    refused = revision is None and receipt.error_code == FAILED_PRECONDITION
                    if refused or receipt.withdrawn:
                        self._drop(key)
                    elif revision != study.revision:
                        # Without one, the daemon may have lost the workload, which asking mends.
                        changed.append((key, study))
                for key, study in changed:
                    self._refresh(key, study)

    def _drop(self, key: Key) -> None:
        """Stops a plan that the daemon has withdrawn: the study's next call asks afresh."""
        with self._lock:
            self._recent.pop(key, None)

    def _refresh(self, key: Key, study: ServedStudy) -> None:
        with suppress(Error):
            answer = self._link.best(key, may_start=False)
            # A build that fails would fail again, so the revision counts as seen either way.
            study.revision = answer.revision
            if executable := choose(answer, self._allow_unchecked, self._programs):
                study.swap(executable)
            else:
                self._drop(key)
