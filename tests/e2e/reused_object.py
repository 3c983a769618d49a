"""A compiler launcher that spares a second build of the same sources.

    reused_object.py BUILD COMPILER ARGUMENTS...

It runs in another build tree, of a copy of the sources. But for those paths, the command must be
one that BUILD has run, and it gets that one's object.
"""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path


def folders(tree):
    """Where that build tree has Hone's build and its sources."""
    cache = Path(tree, "CMakeCache.txt").read_text()
    return [
        re.search(f"^Hone_{kind}_DIR:STATIC=(.*)", cache, re.M)[1] for kind in ("BINARY", "SOURCE")
    ]


def without_outputs(command):
    return [word for word in command[1:] if word[:2] != "-M" and not word.endswith((".o", ".o.d"))]


asked = sys.argv[2:]
if "CMakeScratch" in str(Path.cwd()):  # CMake is trying the compiler.
    sys.exit(subprocess.run(asked).returncode)
(build, source), (build_copy, source_copy) = folders(sys.argv[1]), folders(".")
asked = [word.replace(build_copy, build).replace(source_copy, source) for word in asked]
for entry in json.loads(Path(build, "compile_commands.json").read_text()):
    done = shlex.split(entry["command"]) if entry["file"] == asked[-1] else []
    if without_outputs(done) == without_outputs(asked):
        shutil.copy(Path(build, done[done.index("-o") + 1]), sys.argv[sys.argv.index("-o") + 1])
        break
else:
    sys.exit(f"{build} has not run {shlex.join(asked)}")
