"""Small CUDA workloads, which all compute y from x."""

INDEX = "const int i = blockIdx.x * blockDim.x + threadIdx.x;"


def write(
    folder,
    source,
    *,
    kernel="k",
    args='"x", "y"',
    reference="y[i] = 2 * x[i];",
    strategy="",
    launch='global = ["n"]\nlocal = [64]',
    more="",
    kind="float",
    shape='"n"',
    n=256,
):
    """`strategy` has further keys and tables of the strategy, and `more` those of the manifest."""
    folder.mkdir(exist_ok=True)
    (folder / "k.cu").write_text(source)
    includes = "" if kind == "float" else "#include <cuda_fp8.h>\n"
    c_type = {
        "bfloat16": "__nv_bfloat16",
        "float8_e4m3": "__nv_fp8_e4m3",
        "float8_e5m2": "__nv_fp8_e5m2",
    }.get(kind, kind)
    (folder / "reference.cu").write_text(
        f"{includes}typedef {c_type} T;\n"
        f"__global__ void plain(const T* x, T* y) {{ {INDEX} {reference} }}"
    )
    (folder / "workload.toml").write_text(f"""
name = "{folder.name}"
language = "cuda"
sizes.n = {n}
buffers.x = {{type = "{kind}", shape = [{shape}], role = "in", fill = "uniform(-1, 1)"}}
buffers.y = {{type = "{kind}", shape = [{shape}], role = "out"}}
{more}
[reference]
source = "reference.cu"
launches = [{{kernel = "plain", global = ["n"], args = ["x", "y"]}}]
[[strategies]]
name = "only"
source = "k.cu"
{strategy}
[[strategies.launches]]
kernel = "{kernel}"
{launch}
args = [{args}]
""")
    return folder


DOUBLING = f"__global__ void k(const float* x, float* y) {{ {INDEX} y[i] = 2 * x[i]; }}"

# Copies a tile into shared memory through a tensor map, and writes its neighbour's in the cluster.
HOPPER = r"""
#include <cuda.h>
#include <stdint.h>
#include <cooperative_groups.h>
__global__ void k(const __grid_constant__ CUtensorMap x, float* y) {
  __shared__ alignas(128) float tile[2 * 32];
  __shared__ uint64_t barrier;
  const uint32_t to = __cvta_generic_to_shared(tile), flag = __cvta_generic_to_shared(&barrier);
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1;" :: "r"(flag));
    asm volatile("fence.proxy.async.shared::cta;");
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 256;" :: "r"(flag));
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {0, %2}], [%3];"
                 :: "r"(to), "l"(&x), "r"(2 * blockIdx.x), "r"(flag) : "memory");
  }
  __syncthreads();
  uint32_t has_come = 0;
  for (int tries = 0; !has_come && tries < 100; ++tries) {
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0;"
                 " selp.u32 %0, 1, 0, p; }" : "=r"(has_come) : "r"(flag) : "memory");
  }
  auto cluster = cooperative_groups::this_cluster();
  if (cluster.num_blocks() != BLOCKS) return;
  cluster.sync();
  const float* other = cluster.map_shared_rank(tile, cluster.block_rank() ^ 1);
  y[(blockIdx.x ^ 1) * 64 + threadIdx.x] = 2 * other[threadIdx.x];
  cluster.sync();
}
"""


def write_hopper(folder, tensor_map="tensor_map(x, box=[2, 32])"):
    return write(
        folder,
        HOPPER,
        args=f'"{tensor_map}", "y"',
        shape='"n // 32", 32',
        strategy='constraints = ["device.compute_capability >= 90"]\nparams.BLOCKS = [2, 4]',
        launch='global = ["n"]\nlocal = [64]\ncluster = ["BLOCKS"]',
    )
