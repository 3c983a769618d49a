"""Small workloads that between them use every kind of argument. MODE 0 is right in each."""

import numpy as np


def write(folder, manifest, source, modes=(0,), edits=None):
    """The reference is the same source with MODE as -1."""
    for old, new in (edits or {}).items():
        assert old in manifest
        manifest = manifest.replace(old, new)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "workload.toml").write_text(manifest.replace("$MODES", str(list(modes))))
    (folder / "kernels.cl").write_text("#ifndef MODE\n#define MODE -1\n#endif\n" + source)
    return folder


# y = alpha * (w if w > 0 else 0) * x + y. The strategy prepares a list of the positive weights.
GATED = (
    """
name = "gated"
[sizes]
n = 1000
[buffers]
w = {type="float", shape=["n"], role="in", fill="uniform(-1, 1)", constant=true, offset=true}
x = { type = "float", shape = ["n"], role = "in", fill = "uniform(-1, 1)", offset = true }
y = { type = "float", shape = ["n"], role = "inout", fill = "uniform(-1, 1)", offset = true }
[scalars]
alpha = { type = "float", fill = "2.0" }
negate = { type = "int", fill = "randint(0, 1)" }
[reference]
source = "kernels.cl"
[[reference.launches]]
kernel = "plain"
global = ["n"]
args = ["w", "int(offset(w))", "x", "int(4 * offset(x))", "y", "long(offset(y))", "alpha", "negate"]
[[strategies]]
name = "listed"
source = "kernels.cl"
params = { MODE = $MODES }
scratch.spare = { type = "int", shape = [1] }
prepared.count = { type = "int", shape = [2] }
prepared.places = { type = "int", shape = ["count[1] + 1"] }
[[strategies.prepare]]
kernel = "list"
global = [1]
args = ["w", "int(offset(w))", "count", "null", "spare", "int(n)"]
[[strategies.prepare]]
kernel = "list"
global = [1]
args = ["w", "int(offset(w))", "count", "places", "spare", "int(n)"]
[[strategies.launches]]
kernel = "listed"
global = ["n"]
args = [
  "w", "int(offset(w))", "x", "int(offset(x))", "y", "int(offset(y))", "float(alpha)", "negate",
  "count", "places", "spare",
]
""",
    """
kernel void plain(global const float* w, int w0, global const char* x, int x_bytes, global float* y,
                  long y0, float alpha, int negate) {
  const int i = get_global_id(0);
  const float term = fmax(w[w0 + i], 0.0f) * ((global const float*)(x + x_bytes))[i];
  y[y0 + i] += (negate ? -alpha : alpha) * term;
}
kernel void list(global const float* w, int w0, global int* count, global int* places,
                 global int* spare, int n) {
  int found = 0;
  for (int i = 0; i < n; ++i) {
    if (w[w0 + i] > 0 && places) places[found] = i;
    found += w[w0 + i] > 0;
  }
  if (MODE == 13 && w[w0] == 7) found = 0;
  if (MODE == 8 && places) places[found + 1] = 0;
  count[0] = 0;
  count[1] = MODE == 9 ? -5 : MODE == 12 && w[w0] == 7 ? INT_MIN : found;
  *spare = found;
}
kernel void listed(global float* w, int w0, global const float* x, int x0, global float* y, int y0,
                   float alpha, int negate, global int* count, global const int* places,
                   global const int* spare) {
  const int k = get_global_id(0);
  if (k >= (MODE == 7 ? min(*spare, count[1]) : count[1])) return;
  const int i = places[k];
  if (MODE == 1) alpha = 2.0f;
  if (MODE == 2) negate = 0;
  if (MODE == 14 && alpha == 2.0f) return;
  if (MODE == 15) x0 = (ushort)x0;
  y[(MODE == 4 ? 0 : y0) + i] +=
      (negate ? -alpha : alpha) * w[w0 + i] * x[(MODE == 3 ? 0 : x0) + i];
  if (MODE == 5 && k == 0) w[w0 + i] = 7;
  if (MODE == 6 && k == 0) count[0] = 1;
  if (MODE == 10 && k == 0) atomic_add(count, 1), atomic_sub(count, 1);
}
""",
)


def gated(w, x, y, alpha, negate):
    return y + np.float32(-alpha if negate else alpha) * np.maximum(w, 0) * x


# Keeps the positive elements, with their indices.
COMPACTION = (
    """
name = "compaction"
[sizes]
n = 5000
[buffers]
x = { type = "float", shape = ["n"], role = "in", fill = "uniform(-1, 1)" }
count = { type = "uint", shape = [1], role = "inout", fill = "0" }
roots = { type = "float", shape = ["n"], role = "out", valid = "count[0]", order = "any" }
places = { type = "int", shape = ["n"], role = "out", valid = "count[0]", order = "any" }
[reference]
source = "kernels.cl"
launches = [{ kernel = "keep", global = ["n"], args = ["x", "count", "roots", "places"] }]
[[strategies]]
name = "reversed"
source = "kernels.cl"
params = { MODE = $MODES }
launches = [{ kernel = "keep", global = ["n"], args = ["x", "count", "roots", "places"] }]
""",
    """
kernel void keep(global const float* x, global uint* count, global float* roots,
                 global int* places) {
  const int n = get_global_size(0), i = MODE < 0 ? get_global_id(0) : n - 1 - get_global_id(0);
  if (MODE == 1 && i == 0) roots[n - 1] = 5;
  if (x[i] <= 0) return;
  const uint at = atomic_inc(count);
  if (MODE == 2 && at == 100) return;
  roots[MODE == 3 && at < 2 ? 1 - at : at] = MODE == 1 ? sqrt(x[i]) * 1.000001f : sqrt(x[i]);
  places[at] = MODE == 4 && at == 7 ? n : i;
}
""",
)

# Averages neighbours several times, and leaves the ghost cells at both ends of the output alone.
SMOOTHING = (
    """
name = "smoothing"
[sizes]
n = 1000
steps = 5
[buffers]
u = { type = "float", shape = ["n"], role = "in", fill = "uniform(-1, 1)" }
v = { type = "float", shape = ["n + 2"], role = "out", partial = true }
[reference]
source = "kernels.cl"
$LAUNCHES
[[strategies]]
name = "same"
source = "kernels.cl"
params = { MODE = $MODES }
$LAUNCHES
""".replace(
        "$LAUNCHES",
        """scratch.a = { type = "float", shape = ["n"] }
scratch.b = { type = "float", shape = ["n"] }
launches = [
  { kernel = "smooth", repeat = "steps", global = ["n"], args = [
    "u if step == 0 else a if step % 2 else b", "b if step % 2 else a", "float(step + 1)"] },
  { kernel = "store", global = ["n"], args = ["a if steps % 2 else b", "v"] },
]""",
    ),
    """
kernel void smooth(global const float* from, global float* to, float gain) {
  const int i = get_global_id(0), last = get_global_size(0) - 1;
  to[i] = gain * (from[max(i - 1, 0)] + from[min(i + 1, last)]);
}
kernel void store(global const float* from, global float* v) {
  const int i = get_global_id(0);
  if (MODE == 1 && i == 0) v[0] = 0;
  if (MODE == 2 && i == 500) return;
  v[i + 1] = MODE == 3 ? from[i] + v[i + 1] : from[i];
}
""",
)


def smoothed(u, steps):
    for step in range(steps):
        padded = np.pad(u, 1, mode="edge")
        u = np.float32(step + 1) * (padded[:-2] + padded[2:])
    return u


# Tints a shifted picture, and describes each of its pixels in a struct.
PICTURE = (
    """
name = "picture"
[sizes]
rows = 24
cols = 40
[structs]
Span = { low = "short", high = "short" }
Pixel = { bright = "uchar", colour = "float3", span = "Span", weights = "float[2]" }
Settings = { shift = "int", gain = "float" }
[buffers]
source = { type = "uchar4", image = true, normalized = true, role = "in", shape = [
  "rows", "cols"], fill = "randint(0, 255)" }
target = { type = "float", shape = ["rows", "cols"], role = "out", image = "rgba" }
pixels.type = "Pixel"
pixels.shape = ["rows", "cols"]
pixels.role = "inout"
pixels.fill = { bright = "0", colour = "0", span = "i % 100", weights = "uniform(0, 1)" }
[scalars]
tint = { type = "float4", fill = "uniform(0.5, 1)" }
settings = { type = "Settings", fill = { shift = "randint(1, 9)", gain = "uniform(1, 2)" } }
[reference]
source = "kernels.cl"
$LAUNCHES
[[strategies]]
name = "same"
source = "kernels.cl"
params = { MODE = $MODES }
$LAUNCHES
""".replace(
        "$LAUNCHES",
        """launches = [{ kernel = "paint", global = ["cols", "rows"], args = [
  "source", "sampler(clamp_to_edge, nearest)", "target", "pixels", "null", "tint", "settings",
  "Span(1, cols)", "float2(0.5, 2)",
] }]""",
    ),
    """
typedef struct { short low, high; } Span;
typedef struct { uchar bright; float3 colour; Span span; float weights[2]; } Pixel;
struct Settings { int shift; float gain; };
kernel void paint(read_only image2d_t source, sampler_t sampler, write_only image2d_t target,
                  global Pixel* pixels, global const float* mask, float4 tint,
                  struct Settings settings, Span more, float2 factors) {
  const int2 at = (int2)(get_global_id(0), get_global_id(1));
  if (MODE == 2) tint.w = 0.75f;
  if (MODE == 3) settings.shift = 5;
  const float4 colour = tint * read_imagef(source, sampler, at + (int2)(settings.shift, 0));
  if (MODE != 4 || at.x != 3) write_imagef(target, at, mask ? 0.0f : colour);
  global Pixel* own = &pixels[at.y * get_global_size(0) + at.x];
  Pixel pixel;
  pixel.bright = at.x > 20;
  pixel.colour = colour.xyz;
  pixel.span.low = own->span.low + more.low;
  pixel.span.high = own->span.high + more.high + (MODE == 5 && at.x == 2);
  pixel.weights[0] = own->weights[0] * factors.x * settings.gain;
  pixel.weights[1] = own->weights[1] * factors.y * (MODE == 1 ? 1.000001f : MODE == 6 ? 1.01f : 1);
  *own = pixel;
  if (MODE == 1) ((global uchar*)own)[1] = 9;
}
""",
)

PIXEL = np.dtype(
    {
        "names": ["bright", "colour", "low", "high", "weights"],
        "formats": ["u1", "3f4", "i2", "i2", "2f4"],
        "offsets": [0, 16, 32, 34, 36],
        "itemsize": 48,
    }
)


def with_datasets(folder, modes=(0,)):
    """GATED with weights only from files: two of one length, and one of another."""
    manifest, source = GATED
    manifest = manifest.replace('fill="uniform(-1, 1)", constant', "constant")
    folder.mkdir(parents=True)
    for seed, (name, n) in enumerate({"small": 300, "large": 700, "twin": 700}.items()):
        np.save(folder / f"{name}.npy", np.random.default_rng(seed).uniform(-1, 1, n).astype("f4"))
        manifest += f'[datasets.{name}]\nsizes = {{ n = {n} }}\nfiles = {{ w = "{name}.npy" }}\n'
    return write(folder, manifest, source, modes)
