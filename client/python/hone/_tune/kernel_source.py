"""Reads a kernel's source: its signature, and the files that it includes."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from hone._errors import BadInputError

_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_ATTRIBUTE = re.compile(r"__attribute__\s*\(\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)\)")
_DEFINITION = re.compile(
    r"(\b(?:(?:__)?kernel|__global__)\b[\w\s]{0,200}?)?\bvoid\s+(\w+)\s*\(([^;{}]*)\)\s*\{"
)
_CUDA_ATTRIBUTE = re.compile(
    r"\b__(?:launch_bounds|cluster_dims|maxnreg)__\s*\((?:[^()]|\([^()]*\))*\)"
)
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">]', re.MULTILINE)
_QUALIFIERS = {
    "const",
    "volatile",
    "restrict",
    "global",
    "local",
    "constant",
    "private",
    "struct",
    "grid_constant",
}
# What a manifest's expressions reserve, which a kernel's parameter may still be called.
_RESERVED = {"i", "and", "or", "not", "if", "else", "for", "in", "True", "False", "null"}

MOST_SOURCE_BYTES = 1 << 20
MOST_INCLUDES = 250


@dataclass(frozen=True)
class KernelParameter:
    name: str  # As `usable_name` gives it.
    type_name: str = ""  # Such as "float4" or "unsigned int", without qualifiers. Empty if unknown.
    is_pointer: bool = False  # A macro or a typedef can hide that it is.
    is_const: bool = False  # Whether what it points to is.


def usable_name(name: str) -> str:
    return f"{name}_" if name in _RESERVED else name


def is_cuda(text: str) -> bool:
    """A source that is written for both has OpenCL's keyword too, and is taken as OpenCL."""
    code = _COMMENT.sub(" ", text)
    return bool(
        re.search(r"\b__global__\b", code)
        and not re.search(r"\b(__)?kernel\s+(void|__)|\b__kernel\b", code)
    )


def read_source_file(path: Path) -> str:
    try:
        if path.stat().st_size > MOST_SOURCE_BYTES:
            raise BadInputError(f"{path} is larger than the limit of 1 MiB")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise BadInputError(f"{path} is not UTF-8 (at byte {error.start}); save it so") from None
    except OSError as error:
        raise BadInputError(f"cannot read {path}: {error.strerror}") from None


def _read_parameter(text: str) -> KernelParameter | None:
    before, mark, after = text.replace("[", "*[").partition("*")
    words = re.findall(r"[A-Za-z_]\w*", before + " " + after.partition("[")[0])
    qualifiers = {word.strip("_") for word in before.split()}
    named = [word for word in words if word.strip("_") not in _QUALIFIERS]
    if len(named) < 2:
        return None
    is_const = bool(mark) and not qualifiers.isdisjoint({"const", "constant"})
    return KernelParameter(usable_name(named[-1]), " ".join(named[:-1]), bool(mark), is_const)


def find_kernel(text: str, name: str | None) -> tuple[str, list[KernelParameter] | None]:
    """The kernel's name and parameters, which are None where only a preprocessor could tell."""
    code = _CUDA_ATTRIBUTE.sub(" ", _ATTRIBUTE.sub(" ", _COMMENT.sub(" ", text)))
    found = _DEFINITION.findall(re.sub(r"\bvoid\s+__global__\b", "__global__ void", code))
    if name is None:
        kernels = [*dict.fromkeys(own for keyword, own, _ in found if keyword)]
        if len(kernels) > 1:
            raise BadInputError(
                f"the source has the kernels {', '.join(kernels)}; pass kernel=NAME"
            )
        if not kernels:
            raise BadInputError(
                "the source defines no kernel. A file is given as a pathlib.Path, and a kernel "
                "that a macro defines is named with kernel=NAME"
            )
        name = kernels[0]
    signatures = {
        tuple(map(_read_parameter, listed.split(","))) if not {*"#(<"} & {*listed} else (None,)
        for _, own, listed in found
        if own == name.partition("<")[0].rpartition(":")[2].strip()
    }
    if len(signatures) != 1 or None in (parameters := signatures.pop()):
        return name, None
    return name, [parameter for parameter in parameters if parameter]


class Includes:
    """Copies of the files that sources include, under names that need no folders."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self.files: dict[str, str] = {}
        self._folders = [*folders]
        self._names: dict[Path, str] = {}

    def gather(self, text: str, beside: Path | None = None) -> str:
        """Gives the text with those names. A missing file is left for the daemon to report."""

        def rename(directive: re.Match[str]) -> str:
            paths = (folder / directive[1] for folder in (beside, *self._folders) if folder)
            path = next(filter(os.path.isfile, paths), None)
            return f'#include "{self._copy(path.resolve())}"' if path else directive[0]

        return _INCLUDE.sub(rename, text)

    def _copy(self, path: Path) -> str:
        if path not in self._names:
            if len(self._names) >= MOST_INCLUDES:
                raise BadInputError(f"the source includes more than {MOST_INCLUDES} files")
            name = self._names[path] = (
                f"{len(self._names)}_{re.sub(r'[^A-Za-z0-9.]', '_', path.name)}"
            )
            self.files[name] = self.gather(read_source_file(path), path.parent)
        return self._names[path]
