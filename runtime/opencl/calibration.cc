#include "runtime/opencl/calibration.h"

#include <algorithm>
#include <bit>
#include <functional>

#include "absl/strings/str_cat.h"
#include "hone/opencl/calibrate_source.h"
#include "runtime/opencl/retarget.h"
#include "runtime/stopwatch.h"

namespace hone::runtime::opencl {
namespace {

constexpr int kRepeats = 5;
constexpr size_t kGpuGroup = 256;
constexpr int kUnrolled = 16;  // As in calibrate.cl.
// One mma.m16n8k16 for each of a warp's 32 work-items, in multiply-adds.
constexpr int kTensorLanes = 16 * 8 * 16 / 32;
// Likewise for one wgmma.m64n256k16, and 128 work-items.
constexpr int kWgmmaLanes = 64 * 256 * 16 / 128;
// Long enough to hide a launch, and short enough for a GPU to stay within its power cap.
constexpr double kArithmeticNanos = 10e6;

struct TimedContext : Context {
  cl::CommandQueue queue;
  Stopwatch& stopwatch;
};

// The shortest of several runs, after one that warms up.
double FastestNanos(const TimedContext& context, const std::function<void(cl::Event*)>& enqueue) {
  double fastest = INFINITY;
  for (int run = 0; run <= kRepeats; ++run) {
    context.stopwatch.Start();
    cl::Event event;
    enqueue(&event);
    const Event done = Event::Borrow(event());
    const double nanos = absl::ToDoubleNanoseconds(context.stopwatch.Stop({&done, 1}).busy);
    if (run > 0 && nanos > 0) fastest = std::min(fastest, nanos);
  }
  return fastest;
}

double KernelNanos(const TimedContext& context, const cl::Kernel& kernel, size_t items,
                   size_t group) {
  // A kernel's own limit may be below the device's, as on Arm's GPUs.
  const size_t limit = kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(context.device);
  while (group > limit && group % 2 == 0) group /= 2;
  return FastestNanos(context, [&](cl::Event* event) {
    context.queue.enqueueNDRangeKernel(kernel, cl::NullRange, items, group, nullptr, event);
  });
}

size_t GroupSize(const TimedContext& context) {
  return context.is_cpu() ? 1 : std::min<size_t>(kGpuGroup, context.info.max_work_group_size());
}

cl::Program BuildCalibration(const TimedContext& context, const std::string& options,
                             const CodeTarget* target = nullptr) {
  cl::Program program(context.context, target == nullptr ? kCalibrateSource
                                                         : MarkedSource(kCalibrateSource, *target));
  program.build({context.device}, options.c_str());
  if (target == nullptr) return program;
  return LoadBinary(context, FinishedCode(context, program, *target), "");
}

void MeasureMemory(const TimedContext& context, v1::DevicePeaks& peaks) {
  // Several times any cache.
  const size_t bytes = std::bit_floor(static_cast<size_t>(
      std::min({context.is_cpu() ? int64_t{1} << 28 : int64_t{1} << 31,
                context.info.max_allocation_bytes(), context.info.global_memory_bytes() / 8})));
  const size_t count = bytes / sizeof(cl_uint4);
  const cl::Buffer x(context.context, CL_MEM_READ_WRITE, bytes);
  const cl::Buffer y(context.context, CL_MEM_READ_WRITE, bytes);
  const cl::Program program = BuildCalibration(context, "");
  const auto bind = [&](const char* name) {
    cl::Kernel kernel(program, name);
    kernel.setArg(0, x);
    kernel.setArg(1, y);
    kernel.setArg(2, static_cast<cl_long>(count));
    kernel.setArg(3, cl_int{context.is_cpu() ? 1 : 0});
    return kernel;
  };
  const size_t group = GroupSize(context);
  const size_t units = context.info.compute_units();
  context.queue.enqueueNDRangeKernel(bind("scramble"), cl::NullRange, count, cl::NullRange);

  std::vector<size_t> shapes = {std::bit_ceil(4 * units)};
  if (!context.is_cpu()) shapes = {8 * units * group, 64 * units * group, count / 4, count};
  double read = INFINITY;
  double copy = FastestNanos(context, [&](cl::Event* event) {
    context.queue.enqueueCopyBuffer(x, y, 0, 0, bytes, nullptr, event);
  });
  for (const size_t items : shapes) {
    read = std::min(read, KernelNanos(context, bind("read_all"), items, group));
    copy = std::min(copy, KernelNanos(context, bind("copy_all"), items, group));
  }
  peaks.set_read_gbps(static_cast<double>(bytes) / read);
  peaks.set_copy_gbps(2 * static_cast<double>(bytes) / copy);

  const size_t moved = std::min<size_t>(bytes, 128 << 20);
  const cl::Buffer pinned(context.context, CL_MEM_ALLOC_HOST_PTR, moved);
  void* const host =
      context.queue.enqueueMapBuffer(pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, moved);
  peaks.set_download_gbps(static_cast<double>(moved) / FastestNanos(context, [&](cl::Event* event) {
                            context.queue.enqueueReadBuffer(x, CL_FALSE, 0, moved, host, nullptr,
                                                            event);
                          }));
  peaks.set_upload_gbps(static_cast<double>(moved) / FastestNanos(context, [&](cl::Event* event) {
                          context.queue.enqueueWriteBuffer(x, CL_FALSE, 0, moved, host, nullptr,
                                                           event);
                        }));
  context.queue.enqueueUnmapMemObject(pinned, host);
  context.queue.finish();
}

// In GFLOP/s, or 0 if the device lacks that arithmetic.
double MeasureArithmetic(const TimedContext& context, const std::string& options, int lanes,
                         const CodeTarget* target = nullptr) {
  const int chains = context.is_cpu() ? 12 : 16;  // A CPU may have only 16 vector registers.
  cl::Program program;
  try {
    program = BuildCalibration(context, absl::StrCat(options, " -DCHAINS=", chains), target);
  } catch (const cl::BuildError&) {
    return 0;
  } catch (const CandidateFault&) {
    return 0;
  }
  const size_t group = GroupSize(context);
  const size_t items = 8 * group * context.info.compute_units();
  const size_t bytes = items * sizeof(cl_float16);
  const cl::Buffer out(context.context, CL_MEM_READ_WRITE, bytes);
  context.queue.enqueueFillBuffer(out, cl_uint{0}, 0, bytes);
  cl::Kernel kernel(program, "arithmetic");
  kernel.setArg(0, out);
  kernel.setArg(2, 0.5F);
  kernel.setArg(3, 0.25F);
  double best = 0;
  for (cl_int steps = 8; steps < (1 << 26); steps *= 4) {
    kernel.setArg(1, steps);
    const double nanos = KernelNanos(context, kernel, items, group);
    best = std::max(best,
                    2.0 * chains * kUnrolled * lanes * steps * static_cast<double>(items) / nanos);
    if (nanos > kArithmeticNanos / 2) break;
  }
  return best;
}

}  // namespace

v1::DevicePeaks MeasurePeaks(const Context& untimed, Device& device, OpenClQueue& queue) {
  Stopwatch stopwatch(device, queue);
  const TimedContext context{untimed, queue.native(), stopwatch};
  v1::DevicePeaks peaks;
  MeasureMemory(context, peaks);
  const auto add = [&](v1::Precision precision, double gflops) {
    if (gflops <= 0) return;
    v1::ArithmeticPeak& peak = *peaks.add_arithmetic();
    peak.set_precision(precision);
    peak.set_gflops(gflops);
  };
  const auto measure = [&](const char* type, int lanes) {
    const std::string vector = lanes == 1 ? type : absl::StrCat(type, lanes);
    return MeasureArithmetic(
        context,
        absl::StrCat(vector.starts_with("half") ? "-DHALF " : "", "-DLANE=", type, " -DT=", vector),
        lanes);
  };
  // A CPU's vectors hold 256 or 512 bits. A GPU's lanes are its work-items, and hold two halves.
  const auto measure_best = [&](const char* type, int bits) {
    if (!context.is_cpu()) return measure(type, bits == 16 ? 2 : 1);
    return std::max(measure(type, 256 / bits), measure(type, std::min(16, 512 / bits)));
  };
  const auto has = [&](const char* name) {
    return std::ranges::count(context.info.extensions(), name) > 0;
  };
  const bool is_nvidia = context.info.vendor() == "nvidia";
  add(v1::PRECISION_FLOAT, measure_best("float", 32));
  if (has("cl_khr_fp64")) add(v1::PRECISION_DOUBLE, measure_best("double", 64));
  // NVIDIA's compiler has halves without advertising them.
  if (has("cl_khr_fp16") || is_nvidia) add(v1::PRECISION_HALF, measure_best("half", 16));
  double tensor = is_nvidia ? MeasureArithmetic(context, "-DTENSOR", kTensorLanes) : 0;
  // On Hopper, only `wgmma` reaches the tensor cores' peak.
  if (context.info.compute_capability() == kHopperTarget.compute_capability) {
    tensor = std::max(tensor, MeasureArithmetic(context, "-DWGMMA", kWgmmaLanes, &kHopperTarget));
  }
  add(v1::PRECISION_TENSOR, tensor);
  return peaks;
}

}  // namespace hone::runtime::opencl
