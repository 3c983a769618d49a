"""Finds the files that a manifest names. The daemon judges them, and ignores any to spare."""

import os
import posixpath
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hone._errors import BadInputError

MANIFEST_NAME = "workload.toml"
INCLUDE = re.compile(rb'#[^\r\n"<]*\binclude\b[^\r\n"<]*["<]([^\r\n">]+)[">]')

Workload = str | os.PathLike[str]


class Bundle(NamedTuple):
    manifest_path: str
    files: dict[str, bytes]  # By their paths from the manifest's folder.


def is_path(workload: Workload) -> bool:
    """A file that merely shares a workload's name, such as a program "sgemm", is no manifest."""
    if not isinstance(workload, str):
        return True
    looks_like_one = "/" in workload or workload.lower().endswith(".toml") or workload == "."
    return looks_like_one or os.access(Path(workload, MANIFEST_NAME), os.F_OK)


def _texts_under(node: object, keys: tuple[str, ...]) -> Iterator[str]:
    if isinstance(node, dict):
        for key, value in node.items():
            if key in keys and isinstance(value, str):
                yield value
            else:
                yield from _texts_under(value, keys)
    elif isinstance(node, list):
        for value in node:
            yield from _texts_under(value, keys)


def _collect(manifest: Path) -> dict[str, bytes]:
    files = {manifest.name: manifest.read_bytes()}
    try:
        table = tomllib.loads(re.sub(r"\r\n?", "\n", files[manifest.name].decode("utf-8-sig")))
    except ValueError:
        return files
    wanted = list(_texts_under(table, ("source", "file", "expected")))
    while wanted:
        name = posixpath.normpath(wanted.pop().replace("\\", "/"))
        if name in files or name.startswith(("/", "../")):
            continue
        if not (manifest.parent / name).is_file():
            continue
        files[name] = (manifest.parent / name).read_bytes()
        if not files[name].startswith(b"\x93NUMPY"):
            for target in INCLUDE.findall(files[name]):
                included = target.decode(errors="replace")
                wanted += [posixpath.join(posixpath.dirname(name), included), included]
    return files


def read_bundle(workload: Workload) -> Bundle:
    """`workload` is a manifest, or a folder that holds workload.toml."""
    path = Path(workload)
    try:
        manifest = path / MANIFEST_NAME if path.is_dir() else path
        return Bundle(manifest.name, _collect(manifest))
    except OSError as error:
        raise BadInputError(f'cannot read "{error.filename}": {error.strerror}') from None
