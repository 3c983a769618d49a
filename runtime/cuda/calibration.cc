#include "runtime/cuda/calibration.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "core/workload/target.h"
#include "hone/cuda/calibrate_source.h"
#include "runtime/cuda/own_kernels.h"

namespace hone::runtime::cuda {
namespace {

constexpr int kRepeats = 5;
constexpr int kOperationsPerStep = 8 * 16;  // As in calibrate.cu, like the next two.
constexpr size_t kSumsBytesPerThread = 8 * 16;
constexpr int kFirstWithAllKernels = 80;
// Long enough to hide a launch, and short enough for a GPU to stay within its power cap.
constexpr double kArithmeticNanos = 10e6;

struct Arithmetic {
  v1::Precision precision;
  const char* kernel;
  int multiply_adds;  // In one operation, for each thread.
};
constexpr std::array<Arithmetic, 4> kArithmetic = {
    {{v1::PRECISION_FLOAT, "in_floats", 1},
     {v1::PRECISION_DOUBLE, "in_doubles", 1},
     {v1::PRECISION_HALF, "in_halves", 2},
     {v1::PRECISION_TENSOR, "in_tensor_cores", 16 * 8 * 16 / 32}}};
constexpr Arithmetic kWarpGroups = {v1::PRECISION_TENSOR, "in_warp_groups", 64 * 256 * 16 / 128};

std::span<const Arithmetic> ArithmeticOf(const v1::Device& device) {
  return std::span(kArithmetic).first(device.compute_capability() >= kFirstWithAllKernels ? 4 : 2);
}

std::vector<std::string> KernelsOf(const v1::Device& device) {
  std::vector<std::string> names = {"scramble", "read_all", "copy_all"};
  for (const Arithmetic& each : ArithmeticOf(device)) names.emplace_back(each.kernel);
  return names;
}

class Calibration {
 public:
  Calibration(const SharedContext& context, Device& device)
      : device_(device),
        queue_(context),
        kernels_(device.compiler(), kCalibrateSource, "", KernelsOf(device.info())) {}

  void MeasureMemory(v1::DevicePeaks& peaks) {
    // Several times any cache.
    const size_t bytes = std::bit_floor(
        static_cast<size_t>(std::min(int64_t{1} << 31, device_.info().global_memory_bytes() / 8)));
    const size_t count = bytes / 16;
    const Memory x = device_.Allocate(bytes);
    const Memory y = device_.Allocate(bytes);
    const auto launch = [&](const char* name, size_t blocks) {
      kernels_.Launch(queue_, name, {blocks}, AddressOf(x), AddressOf(y), count);
    };
    launch("scramble", 8 * unit_count());
    double read = INFINITY;
    double copy = FastestNanos([&] { queue_.Copy(x, y, bytes, {}); });
    for (const size_t blocks : {8 * unit_count(), 64 * unit_count(),
                                count / 4 / OwnKernels::kThreads, count / OwnKernels::kThreads}) {
      read = std::min(read, FastestNanos([&] { launch("read_all", blocks); }));
      copy = std::min(copy, FastestNanos([&] { launch("copy_all", blocks); }));
    }
    peaks.set_read_gbps(static_cast<double>(bytes) / read);
    peaks.set_copy_gbps(2 * static_cast<double>(bytes) / copy);

    const size_t moved = std::min<size_t>(bytes, 128 << 20);
    const std::shared_ptr<std::byte> pinned = device_.AllocatePinned(moved);
    const std::span host(pinned.get(), moved);
    peaks.set_download_gbps(static_cast<double>(moved) /
                            FastestNanos([&] { queue_.Read(x, 0, host, {}); }));
    peaks.set_upload_gbps(static_cast<double>(moved) /
                          FastestNanos([&] { queue_.Write(x, 0, host, {}); }));
  }

  // On Hopper, only `wgmma` reaches the tensor cores' peak.
  double MeasureGflops(const Arithmetic& arithmetic) {
    const double gflops = MeasureGflops(kernels_, arithmetic);
    if (arithmetic.precision != v1::PRECISION_TENSOR ||
        device_.info().compute_capability() != kHopperTarget.compute_capability) {
      return gflops;
    }
    std::optional<OwnKernels> hopper;
    try {
      hopper.emplace(device_.compiler(), kCalibrateSource, "-DWGMMA",
                     std::vector<std::string>{kWarpGroups.kernel});
    } catch (const DeviceError& error) {
      if (error.kind != DeviceError::Kind::kUnavailable) throw;
      return gflops;
    }
    return std::max(gflops, MeasureGflops(*hopper, kWarpGroups));
  }

 private:
  double MeasureGflops(const OwnKernels& kernels, const Arithmetic& arithmetic) {
    const size_t blocks = 8 * unit_count();
    const size_t threads = blocks * OwnKernels::kThreads;
    const std::vector<std::byte> zeros(threads * kSumsBytesPerThread);
    const Memory sums = device_.Allocate(zeros.size());
    queue_.Write(sums, 0, zeros, {.blocks = true});
    double best = 0;
    for (int steps = 8; steps < (1 << 26); steps *= 4) {
      const double nanos = FastestNanos([&] {
        kernels.Launch(queue_, arithmetic.kernel, {blocks}, AddressOf(sums), steps, 0.5F);
      });
      best = std::max(best, 2.0 * kOperationsPerStep * arithmetic.multiply_adds * steps *
                                static_cast<double>(threads) / nanos);
      if (nanos > kArithmeticNanos / 2) break;
    }
    return best;
  }

  size_t unit_count() const { return device_.info().compute_units(); }

  // The shortest of several runs, after one that warms up.
  double FastestNanos(const std::function<void()>& enqueue) {
    double fastest = INFINITY;
    for (int run = 0; run <= kRepeats; ++run) {
      Event start, end;
      queue_.Mark({.done = &start});
      enqueue();
      queue_.Mark({.done = &end});
      queue_.Finish();
      const double nanos = absl::ToDoubleNanoseconds(device_.Elapsed(start, end));
      if (run > 0 && nanos > 0) fastest = std::min(fastest, nanos);
    }
    return fastest;
  }

  Device& device_;
  CudaQueue queue_;
  const OwnKernels kernels_;
};

}  // namespace

v1::DevicePeaks MeasurePeaks(const SharedContext& context, Device& device) {
  Calibration calibration(context, device);
  v1::DevicePeaks peaks;
  calibration.MeasureMemory(peaks);
  for (const Arithmetic& arithmetic : ArithmeticOf(device.info())) {
    v1::ArithmeticPeak& peak = *peaks.add_arithmetic();
    peak.set_precision(arithmetic.precision);
    peak.set_gflops(calibration.MeasureGflops(arithmetic));
  }
  return peaks;
}

}  // namespace hone::runtime::cuda
