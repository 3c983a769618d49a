"""A compiler launcher that spares a second build of the same sources.

    reused_object.py SOURCE=COPY BUILD=COPY COMPILER ARGUMENTS...

A command on the copies must, but for those paths, be one that BUILD has run, and gets its object.
"""

import json
import shlex
import shutil
import sys
from pathlib import Path

(source, source_copy), (build, build_copy) = (pair.split("=") for pair in sys.argv[1:3])


def without_outputs(command):
    return [word for word in command[1:] if word[:2] != "-M" and not word.endswith((".o", ".o.d"))]


asked = [word.replace(build_copy, build).replace(source_copy, source) for word in sys.argv[3:]]
for entry in json.loads(Path(build, "compile_commands.json").read_text()):
    done = shlex.split(entry["command"]) if entry["file"] == asked[-1] else []
    if without_outputs(done) == without_outputs(asked):
        shutil.copy(Path(build, done[done.index("-o") + 1]), sys.argv[sys.argv.index("-o") + 1])
        break
else:
    sys.exit(f"{build} has not run {shlex.join(asked)}")
