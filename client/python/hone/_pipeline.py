"""Runs plans with bands on the host's memory, as the worker that checked and timed them did."""

import math
import os
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from hone._executable import Executable, Lane

DEPTH = 3  # One band is with the host, one on its way up and one on its way down.
COPY_THREADS = min(12, math.ceil(0.75 * (os.cpu_count() or 1)))
LEAST_SHARE_BYTES = 1 << 20  # Less is not worth waking a thread for.

Bytes = NDArray[np.uint8]


class _Berth:
    """One buffer of one band in flight."""

    def __init__(self, queue: cl.CommandQueue, size_bytes: int) -> None:
        flags = cl.mem_flags.READ_WRITE
        self.on_device = cl.Buffer(queue.context, flags, size_bytes)
        pinned = cl.Buffer(queue.context, flags | cl.mem_flags.ALLOC_HOST_PTR, size_bytes)
        access: Any = cl.map_flags.READ | cl.map_flags.WRITE
        mapped: Any = cl.enqueue_map_buffer(queue, pinned, access, 0, (size_bytes,), np.uint8)
        self.pinned: Bytes = mapped[0]


class Pipeline:
    """Uploads, launches and downloads each have a queue. Keeps its memory. Not thread-safe."""

    def __init__(self, context: cl.Context, device: cl.Device) -> None:
        self._uploads = cl.CommandQueue(context, device)
        self._launches = Lane(cl.CommandQueue(context, device))
        self._downloads = cl.CommandQueue(context, device)
        self._berths: dict[tuple[int, int], _Berth] = {}
        self._copiers = ThreadPoolExecutor(COPY_THREADS, "hone-copy")

    def run(self, executable: Executable, host: list[Bytes]) -> int:
        """Returns the wall time in nanoseconds, once the outputs are complete."""
        count = len(executable.bands)
        berths = self._reserve(executable)
        # Letting go of a transfer's event would wait for it.
        in_flight: dict[int, list[cl.Event]] = {}
        start = time.perf_counter_ns()
        try:
            for band in range(count + DEPTH):
                if (oldest := band - DEPTH) >= 0:
                    for event in in_flight.pop(oldest):
                        event.wait()
                    self._store(executable, oldest, berths[oldest], host)
                if band < count:
                    in_flight[band] = self._start(executable, band, berths[band], host)
        finally:
            for queue in (self._uploads, self._launches.queue, self._downloads):
                queue.finish()
        return time.perf_counter_ns() - start

    def _reserve(self, executable: Executable) -> list[list[_Berth]]:
        """Each band's berths. An input that is not cut has the same one in all."""
        places = []
        for index, band in enumerate(executable.bands):
            places.append([(index % DEPTH * piece.cut, k) for k, piece in enumerate(band.slices)])
            for place, piece in zip(places[-1], band.slices, strict=True):
                if place not in self._berths or self._berths[place].pinned.size < piece.size_bytes:
                    self._berths[place] = _Berth(self._uploads, piece.size_bytes)
        return [[self._berths[place] for place in band] for band in places]

    def _copy(self, target: Bytes, source: Bytes) -> None:
        """One thread copies a fifth of what PCIe carries. NumPy lets go of the GIL meanwhile."""
        shares = max(1, min(COPY_THREADS, source.size // LEAST_SHARE_BYTES))
        step = -(-source.size // shares)
        pieces = [(target[at:][:step], source[at:][:step]) for at in range(0, source.size, step)]
        others = [self._copiers.submit(np.copyto, *piece) for piece in pieces[1:]]
        np.copyto(*pieces[0])
        for other in others:
            other.result()

    def _start(
        self, executable: Executable, index: int, berths: list[_Berth], host: list[Bytes]
    ) -> list[cl.Event]:
        steps, scratch, slices = executable.bands[index]
        events: list[cl.Event] = []
        memory = {
            it.name: self._launches.reserve(k, it.size_bytes, events)
            for k, it in enumerate(scratch)
        }
        for layout, piece, berth, whole in zip(
            executable.layouts, slices, berths, host, strict=True
        ):
            memory[layout.name] = berth.on_device
            if layout.role != "out" and (piece.cut or index == 0):
                staged = berth.pinned[: piece.size_bytes]
                self._copy(staged, whole[piece.offset_bytes :][: piece.size_bytes])
                events.append(
                    cl.enqueue_copy(self._uploads, berth.on_device, staged, is_blocking=False)
                )
                self._uploads.flush()
        queue = self._launches.queue
        for kernel, global_size, local_size, buffer_arguments in steps:
            for position, name in buffer_arguments:
                kernel.set_arg(position, memory[name])
            events.append(
                cl.enqueue_nd_range_kernel(queue, kernel, global_size, local_size, wait_for=events)
            )
        queue.flush()
        computed = events[-1:]
        for piece, berth in zip(slices, berths, strict=True):
            if piece.keep_bytes:
                download = cl.enqueue_copy(
                    self._downloads,
                    berth.pinned[: piece.keep_bytes],
                    berth.on_device,
                    src_offset=piece.keep_offset_bytes,
                    wait_for=computed,
                    is_blocking=False,
                )
                events.append(download)
        self._downloads.flush()
        return events

    def _store(
        self, executable: Executable, index: int, berths: list[_Berth], host: list[Bytes]
    ) -> None:
        for piece, berth, whole in zip(executable.bands[index].slices, berths, host, strict=True):
            if piece.keep_bytes:
                kept = whole[piece.offset_bytes + piece.keep_offset_bytes :][: piece.keep_bytes]
                self._copy(kept, berth.pinned[: piece.keep_bytes])
