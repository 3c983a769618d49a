"""Reads and writes Kernel Tuner's cache files."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hone._errors import BadInputError
from hone._reading import Record
from hone.kernel_tuner._launch import Config

_ERRORS = ("ErrorConfig", "InvalidConfig", "CompilationFailedConfig", "RuntimeFailedConfig")


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def _as_json(value: Any) -> Any:
    return json.loads(json.dumps(value, default=_plain))


class Cache:
    """A file's rows, if it exists and is for the same device, kernel, size and parameters."""

    def __init__(
        self,
        given: str | os.PathLike[str],
        device_name: str,
        kernel_name: str,
        problem_size: Any,
        params: Mapping[str, list[Any]],
        objective: str,
    ) -> None:
        self._path = Path(os.fspath(given).removesuffix(".json") + ".json").resolve()
        if not self._path.parent.is_dir():
            raise BadInputError(f"the folder of the cache {self._path} does not exist")
        self._names = [*params]
        identity = {
            "device_name": device_name,
            "kernel_name": kernel_name,
            "problem_size": "callable" if callable(problem_size) else _as_json(problem_size),
            "tune_params_keys": self._names,
        }
        stored = self._read()
        for key, wanted in identity.items():
            if np.ravel(found := stored.get(key, wanted)).tolist() != np.ravel(wanted).tolist():
                raise BadInputError(
                    f"the cache {self._path} has the {key} {found!r}, not {wanted!r}"
                )
        self._rows: dict[str, Record] = stored.pop("cache", {})
        # Kernel Tuner appends to the last member, so that must be the rows.
        self._contents = identity | {"tune_params": params, "objective": objective} | stored

    def key_of(self, config: Config) -> str:
        return ",".join(str(config[name]) for name in self._names)

    def find(self, config: Config) -> Record | None:
        if (row := self._rows.get(self.key_of(config))) is None:
            return None
        errors = [value for value in row.values() if isinstance(value, str) and value in _ERRORS]
        if errors or not isinstance(row.get("time"), int | float):
            row = {name: it for name, it in row.items() if name != "time"}
            row["__error__"] = errors[0] if errors else "ErrorConfig"
        return {**config} | row | {**config, "checked": False, "detail": "from the cache"}

    def is_empty(self) -> bool:
        return not self._rows

    def write(self, rows: Iterable[Record]) -> None:
        """Adds the rows to those that it has."""
        self._rows |= {self.key_of(row): row for row in rows}
        head = json.dumps(self._contents | {"cache": {}}, default=_plain, indent="")
        lines = (
            f"{json.dumps(key)}: {json.dumps(row, default=_plain)}"
            for key, row in self._rows.items()
        )
        with tempfile.TemporaryDirectory(prefix=".hone-", dir=self._path.parent) as staging:
            new = Path(staging, self._path.name)
            new.write_text(head.removesuffix("}\n}") + "\n" + ",\n".join(lines) + "}\n}", "utf-8")
            if self._path.exists():
                shutil.copymode(self._path, new)
            new.replace(self._path)

    def _read(self) -> Record:
        try:
            text = self._path.read_text("utf-8-sig").rstrip() if self._path.exists() else ""
            # Kernel Tuner leaves the file open-ended while it runs.
            if text.endswith((",", "{")):
                text = text.removesuffix(",") + "}}"
            stored = json.loads(text) if text else {"cache": {}}
        except (OSError, ValueError, RecursionError) as error:
            raise BadInputError(f"cannot read the cache {self._path}: {error}") from None
        rows = stored.get("cache") if isinstance(stored, dict) else None
        if not isinstance(rows, dict) or not all(isinstance(row, dict) for row in rows.values()):
            raise BadInputError(f"{self._path} is not a cache of Kernel Tuner's")
        return dict(stored)
