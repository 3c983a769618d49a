"""Writes a workload's files to a folder."""

import hashlib
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w
from numpy.typing import NDArray

from hone._errors import BadInputError, Error
from hone._reading import Record

MANIFEST = "workload.toml"
_SAVED_BY = "# Saved by hone.tune, which replaces this folder only while its digest is "


def _first_line(folder: Path) -> bytes:
    """What the manifest starts with, if the folder is as it was saved."""
    digest = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        with path.open("rb") as file:
            if path.name == MANIFEST:
                file.readline()
            digest.update(
                bytes(path.relative_to(folder)) + hashlib.file_digest(file, "sha256").digest()
            )
    return f"{_SAVED_BY}{digest.hexdigest()[:16]}.\n".encode()


def _is_replaceable(folder: Path) -> bool:
    paths = [*folder.iterdir()]
    if folder / MANIFEST not in paths or not all(path.is_file() for path in paths):
        return not paths
    return (folder / MANIFEST).read_bytes().startswith(_first_line(folder))


@dataclass(frozen=True)
class WorkloadFiles:
    manifest: Record
    texts: Mapping[str, str]
    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict)

    @contextmanager
    def in_temporary_folder(self) -> Iterator[Path]:
        """Gives the manifest's path, which errors then leave out, since no person has seen it."""
        with tempfile.TemporaryDirectory(prefix="hone-") as folder:
            self._write(Path(folder))
            try:
                yield Path(folder) / MANIFEST
            except Error as error:
                places = rf"({re.escape(folder)}/)?{re.escape(MANIFEST)}(:\d+)*: "
                error.args = (re.sub(places, "", str(error)),)
                raise

    def save(self, folder: Path) -> None:
        """Replaces only an empty folder, or one that this saved and nobody has changed since."""
        folder = folder.resolve()
        if folder.exists() and not (folder.is_dir() and _is_replaceable(folder)):
            raise BadInputError(
                f"{folder} exists, and is not an unchanged workload that hone.tune saved; choose "
                "another folder"
            )
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".hone-", dir=folder.parent) as staging:
            new = Path(staging, "new")
            new.mkdir()
            self._write(new)
            manifest = new / MANIFEST
            manifest.write_bytes(_first_line(new) + manifest.read_bytes().removeprefix(b"\n"))
            if folder.exists():
                shutil.copymode(folder, new)
                folder.rename(Path(staging, "old"))
            new.rename(folder)

    def _write(self, folder: Path) -> None:
        # The first line is left for `save`.
        for name, text in {MANIFEST: "\n" + tomli_w.dumps(self.manifest), **self.texts}.items():
            (folder / name).write_text(text, encoding="utf-8")
        for name, array in self.arrays.items():
            np.save(folder / name, array)
