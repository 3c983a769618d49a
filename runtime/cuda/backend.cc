#include "runtime/cuda/backend.h"

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/status.h"
#include "core/workload/describe.h"
#include "core/workload/diagnoses.h"
#include "core/workload/language.h"
#include "runtime/cuda/binary_compiler.h"
#include "runtime/cuda/context.h"
#include "runtime/cuda/device.h"
#include "runtime/cuda/launch_checks.h"

namespace hone::runtime::cuda {
namespace {

const Nvrtc& NvrtcFor(const v1::Device& device) {
  return Nvrtc::Choose(device.compute_capability(), Api().cuda_major);
}

// Another compiler makes other code, so its version is part of the device's.
std::string FullVersionOf(const v1::Device& device) {
  return absl::StrCat(Api().version, ", ", NvrtcFor(device).version());
}

int DeviceCount() {
  StartDriver();
  int count = 0;
  HONE_CUDA(cuDeviceGetCount, &count);
  return count;
}

class CudaBackend : public Backend {
 public:
  explicit CudaBackend(std::filesystem::path cache_folder)
      : cache_folder_(std::move(cache_folder)) {}

  FoundDevices List() override {
    FoundDevices list;
    std::string obstacle = "NVIDIA's driver shows no GPU";
    try {
      for (int ordinal = 0, count = DeviceCount(); ordinal < count; ++ordinal) {
        try {
          v1::Device info = Describe(ordinal);
          info.set_index(static_cast<int32_t>(list.devices.size()));
          info.set_driver_version(FullVersionOf(info));
          list.devices.push_back(std::move(info));
        } catch (const DeviceError& error) {
          obstacle = error.what();  // One card that cannot be used must not hide the others.
        }
      }
    } catch (const DeviceError& error) {
      obstacle = error.what();
    }
    if (list.devices.empty()) list.unavailable[LanguageOf(v1::LANGUAGE_CUDA).name] = obstacle;
    return list;
  }

  absl::StatusOr<std::unique_ptr<Device>> Open(const v1::Device& wanted) override {
    HONE_RETURN_IF_ERROR(RequireUnchanged(wanted));
    return MakeDevice(wanted, cache_folder_);
  }

  v1::Binary CompileFor(const v1::Device& device, const v1::Plan& plan) override {
    if (const absl::Status status = RequireUnchanged(device); !status.ok())
      throw Unavailable(std::string(status.message()));
    return BinaryCompiler(NvrtcFor(device), device.compute_capability(), cache_folder_)
        .Compile(plan);
  }

  // A machine without NVIDIA's driver has nothing to mend.
  std::vector<v1::Diagnosis> Diagnose() override {
    v1::DiagnoseResponse report;
    const FoundDevices list = HasDriver() ? List() : FoundDevices();
    for (const auto& [language, obstacle] : list.unavailable)
      AddDiagnosis(report, v1::HEALTH_WARNING, "CUDA", obstacle);
    if (!list.devices.empty()) {
      const Nvrtc& nvrtc = NvrtcFor(list.devices[0]);
      const bool has_headers = !nvrtc.installation().header_folders.empty();
      AddDiagnosis(report, has_headers ? v1::HEALTH_OK : v1::HEALTH_WARNING,
                   nvrtc.installation().library,
                   absl::StrCat(nvrtc.version(),
                                has_headers ? " compiles CUDA"
                                            : " lacks its headers: " + nvrtc.HeadersAdvice()));
    }
    return {report.diagnoses().begin(), report.diagnoses().end()};
  }

 private:
  static absl::Status RequireUnchanged(const v1::Device& wanted) {
    if (FullVersionOf(wanted) == wanted.driver_version()) return absl::OkStatus();
    return FailedPrecondition("the driver or NVRTC of ", wanted.name(),
                              " has changed; run `hone stop`, and try again");
  }

  const std::filesystem::path cache_folder_;
};

}  // namespace

std::unique_ptr<Backend> MakeBackend(std::filesystem::path cache_folder) {
  return std::make_unique<CudaBackend>(std::move(cache_folder));
}

std::unique_ptr<Device> BorrowDevice(int ordinal) {
  if (const int count = DeviceCount(); ordinal < 0 || ordinal >= count)
    throw Unavailable(
        absl::StrCat("there is no CUDA device ", ordinal, "; this process sees ", count));
  return MakeDevice(Describe(ordinal), {});
}

void* NativeQueue(void* stream) {
  constexpr uintptr_t kLegacyStream = 1, kPerThreadStream = 2;
  const auto handle = reinterpret_cast<uintptr_t>(stream);
  return reinterpret_cast<void*>(handle == 0                  ? kLegacyStream
                                 : handle == kPerThreadStream ? 0
                                                              : handle);
}

absl::StatusOr<Target> Target::Create(const std::string& architecture) {
  absl::string_view digits = architecture;
  const bool has_prefix = absl::ConsumePrefix(&digits, "sm_");
  if (!absl::ConsumeSuffix(&digits, "a")) absl::ConsumeSuffix(&digits, "f");
  int capability = 0;
  if (!has_prefix || !absl::SimpleAtoi(digits, &capability) || absl::StrCat(capability) != digits ||
      capability < 50 || capability > 999 ||
      (capability < 90 && !absl::EndsWith(architecture, digits))) {
    return Invalid("\"", architecture, "\" is not an architecture such as sm_80 or sm_90a");
  }
  const int shared_kib = capability < 70                        ? 48
                         : capability == 75                     ? 64
                         : capability < 80                      ? 96
                         : capability == 80 || capability == 87 ? 163
                         : capability < 90 || capability >= 120 ? 99
                                                                : 227;
  Target target;
  target.architecture_ = architecture;
  v1::Device& device = target.device_;
  device.set_name(architecture);
  device.set_vendor("nvidia");
  device.set_type(v1::DEVICE_TYPE_GPU);
  device.set_platform("CUDA");
  device.set_language(v1::LANGUAGE_CUDA);
  device.set_compute_capability(capability);
  device.set_compute_units(108);
  device.set_max_work_group_size(1024);
  device.set_local_memory_bytes(shared_kib << 10);
  device.set_global_memory_bytes(int64_t{1} << 40);
  device.set_max_allocation_bytes(device.global_memory_bytes());
  return target;
}

std::string Target::Check(const v1::Plan& plan) const try {
  const BoundPlan bound = Bind(plan).value();
  CheckDeviceLimits(device_, bound);
  const int capability = device_.compute_capability();
  CheckSignatures(
      BinaryCompiler(Nvrtc::Choose(capability, std::nullopt), capability, {}, architecture_)
          .Compile(plan),
      bound);
  return "";
} catch (const CandidateFault& fault) {
  const std::string summary = FirstLine(fault.what());
  const char* const sign = fault.status == v1::TRIAL_STATUS_BUILD_FAILED
                               ? "uses too much shared data"
                               : " but the device ";
  if (absl::StrContains(summary, sign)) return summary;
  throw;
}

}  // namespace hone::runtime::cuda
