"""A small workload, y = 2x, that tests change to their needs."""

MANIFEST = """\
name = "twice"
[sizes]
n = 65533
[buffers.x]
type = "float"
shape = ["n"]
role = "in"
fill = "uniform(-1, 1)"
[buffers.y]
type = "float"
shape = ["n"]
role = "out"
[reference]
source = "reference.cl"
[[reference.launches]]
kernel = "reference"
global = ["n"]
args = ["y", "x"]
[[strategies]]
name = "modes"
source = "candidate.cl"
[strategies.params]
MODE = [0, 1, 2]
[[strategies.launches]]
kernel = "candidate"
global = ["n"]
local = [64]
args = ["y", "x", "int(n)"]
"""

REFERENCE_TABLE = MANIFEST[MANIFEST.index("[reference]") : MANIFEST.index("[[strategies]]")]
RIGHT = "y[i] = 2 * x[i];"
HANG = "for (volatile int go = i == 0; go;) {}"


def write(folder, mode1=RIGHT, right=RIGHT, reference=None, edits=None, element="float", more=""):
    """MODE 1 runs `mode1` and is the fastest. The others run `right`; MODE 0 is the slowest.

    `more` declares further parameters, which every kernel takes after x.
    """
    manifest = MANIFEST.replace('"float"', f'"{element}"')
    for old, new in (edits or {}).items():
        assert old in manifest
        manifest = manifest.replace(old, new)
    buffers = f"__global {element}* y, __global const {element}* x{more}"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "workload.toml").write_text(manifest)
    (folder / "reference.cl").write_text(
        f"__kernel void reference({buffers}) {{\n"
        f"  const int i = get_global_id(0);\n  {reference or right}\n}}\n"
    )
    (folder / "candidate.cl").write_text(
        f"__kernel void candidate({buffers}, int n) {{\n"
        "  const int i = get_global_id(0);\n"
        "  if (i >= n) return;\n"
        "#if MODE == 1\n"
        f"  {mode1}\n"
        "#else\n"
        "  for (volatile int s = 0; s < (MODE == 0 ? 600 : 100); s++) {}\n"
        f"  {right}\n"
        "#endif\n}\n"
    )
    return folder
