"""Finds the files that a manifest or T1 file names. The daemon judges them, and ignores spares."""

import json
import os
import posixpath
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hone._errors import BadInputError

MANIFEST_NAME = "workload.toml"
MAX_TEXT_BYTES = 1 << 20
MAX_BUNDLE_BYTES = 1 << 31
MAX_FILE_COUNT = 256
MAX_DOTS = 10_000
INCLUDE = re.compile(rb'#[^\r\n"<#]*\binclude\b[^\r\n"<]{0,255}["<]([^\r\n">]{1,255})[">]')

Workload = str | os.PathLike[str]


class Bundle(NamedTuple):
    manifest_path: str
    files: dict[str, bytes]  # By their paths from the manifest's folder.


def is_path(workload: Workload) -> bool:
    """A file that merely shares a workload's name, such as a program "sgemm", is no manifest."""
    if not isinstance(workload, str):
        return True
    if "/" in workload or workload.lower().endswith((".toml", ".json")) or workload == ".":
        return True
    return os.access(Path(workload, MANIFEST_NAME), os.F_OK)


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


def _named_in(name: str, content: bytes) -> tuple[list[str], set[str]]:
    """The sources and the data files. A T1 DataSource may be an expression, which names no file."""
    if name.lower().endswith(".json"):
        tree = json.loads(content.decode(json.detect_encoding(content), errors="replace"))
        return list(_texts_under(tree, ("KernelFile",))), set(_texts_under(tree, ("DataSource",)))
    if content.count(b".") > MAX_DOTS:  # tomllib's time is quadratic in a dotted key's length.
        return [], set()
    tree = tomllib.loads(re.sub(r"\r\n?", "\n", content.decode("utf-8-sig", errors="replace")))
    return list(_texts_under(tree, ("source",))), set(_texts_under(tree, ("file", "expected")))


def _read_within(folder: Path, name: str, earlier: dict[str, bytes]) -> bytes:
    path = folder / name
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder)):
        raise BadInputError(
            f'by a symbolic link: "{name}" lies outside the manifest\'s folder; copy it there'
        )
    total_bytes = path.stat().st_size + sum(map(len, earlier.values()))
    if total_bytes > MAX_BUNDLE_BYTES or len(earlier) == MAX_FILE_COUNT:
        raise BadInputError(
            f"a workload may have at most {MAX_FILE_COUNT} files and {MAX_BUNDLE_BYTES >> 20} MiB"
        )
    return path.read_bytes()


def _collect(manifest: Path) -> dict[str, bytes]:
    files = {manifest.name: _read_within(manifest.parent, manifest.name, {})}
    if len(files[manifest.name]) > MAX_TEXT_BYTES:
        return files
    try:
        sources, data = _named_in(manifest.name, files[manifest.name])
    except (ValueError, RecursionError):
        return files
    wanted = [*data, *sources]
    while wanted:
        written = wanted.pop()
        name = posixpath.normpath(written.replace("\\", "/"))
        if name in files or name.startswith(("/", "../")):
            continue
        if not os.path.isfile(manifest.parent / name):  # noqa: PTH113 (Path raises on a long name)
            continue
        files[name] = _read_within(manifest.parent, name, files)
        if written not in data and len(files[name]) <= MAX_TEXT_BYTES:
            for target in INCLUDE.findall(files[name]):
                included = target.decode(errors="replace")
                wanted += [posixpath.join(posixpath.dirname(name), included), included]
    return files


def read_bundle(workload: Workload) -> Bundle:
    """`workload` is a manifest, a T1 file, or a folder that holds workload.toml."""
    path = Path(workload)
    try:
        manifest = path / MANIFEST_NAME if path.is_dir() else path
        return Bundle(manifest.name, _collect(manifest))
    except OSError as error:
        raise BadInputError(f'cannot read "{error.filename}": {error.strerror}') from None
