#include "runtime/cuda/driver.h"

#include <dlfcn.h>

#include <filesystem>

#include "absl/strings/str_cat.h"

namespace hone::runtime::cuda {
namespace {

constexpr const char* kDriverLibrary = "libcuda.so.1";
constexpr int kOldestCuda = 12;

void* DriverLibrary() {
  static void* const library = dlopen(kDriverLibrary, RTLD_NOW | RTLD_LOCAL);
  return library;
}

// No call gives the driver's own version, but its file is named for it.
std::string VersionOf(const Driver& driver) {
  const std::string start = "libcuda.so.";
  Dl_info found{};
  std::error_code ignored;
  if (dladdr(reinterpret_cast<void*>(driver.cuInit), &found) != 0) {
    const std::string name = std::filesystem::canonical(found.dli_fname, ignored).filename();
    if (name.starts_with(start) && name != kDriverLibrary) return name.substr(start.size());
  }
  return absl::StrCat("CUDA ", driver.cuda_major, ".", driver.cuda_minor);
}

Driver LoadDriver() {
  if (!HasDriver()) {
    throw Unavailable(absl::StrCat("NVIDIA's driver (", kDriverLibrary,
                                   ") is not installed; install version 525 or later"));
  }
  Driver driver;
  const char* missing = nullptr;
#define HONE_LOAD(name, suffix, ...)                                                           \
  driver.name = reinterpret_cast<decltype(driver.name)>(dlsym(DriverLibrary(), #name suffix)); \
  if (driver.name == nullptr) missing = #name suffix;
  HONE_CUDA_FUNCTIONS(HONE_LOAD)
#undef HONE_LOAD
  int version = 0;
  if (driver.cuDriverGetVersion != nullptr) driver.cuDriverGetVersion(&version);
  driver.cuda_major = version / 1000;
  driver.cuda_minor = version % 1000 / 10;
  driver.version = VersionOf(driver);
  if (driver.cuda_major < kOldestCuda || missing != nullptr) {
    throw Unavailable(absl::StrCat("NVIDIA's driver ", driver.version,
                                   driver.cuda_major < kOldestCuda
                                       ? " is too old for CUDA 12"
                                       : absl::StrCat(" lacks ", missing),
                                   "; install version 525 or later"));
  }
  return driver;
}

}  // namespace

const Driver& Api() {
  static const Driver& driver = *new Driver(LoadDriver());  // Handles may be released at exit.
  return driver;
}

bool HasDriver() { return DriverLibrary() != nullptr; }

void StartDriver() {
  const Result result = Api().cuInit(0);
  if (result == kSuccess) return;
  if (result == kOutOfMemory) throw Classify(result, "cuInit");
  constexpr Result kNotInitialized = 3;
  if (result == kNotInitialized) {
    throw Unavailable(
        "CUDA cannot be used in the child of a fork once the parent has used it; start a new "
        "program, as Python's \"spawn\" method does");
  }
  throw Unavailable(absl::StrCat("NVIDIA's driver ", Api().version,
                                 result == kNoDevice ? " shows no GPU: " : " does not start: ",
                                 Classify(result, "cuInit").what(),
                                 "; see what nvidia-smi and CUDA_VISIBLE_DEVICES say"));
}

DeviceError Unavailable(const std::string& text) { return {DeviceError::Kind::kUnavailable, text}; }

DeviceError Classify(Result result, const char* call) {
  const char* name = nullptr;
  const char* meaning = nullptr;
  Api().cuGetErrorName(result, &name);
  Api().cuGetErrorString(result, &meaning);
  return {result == kOutOfMemory ? DeviceError::Kind::kOutOfMemory : DeviceError::Kind::kDeviceLost,
          absl::StrCat(call, " gave ", name != nullptr ? name : absl::StrCat("error ", result),
                       meaning != nullptr ? absl::StrCat(" (", meaning, ")") : "")};
}

bool IsSticky(Result result) {
  constexpr Result kIllegalAddress = 700, kTimeout = 702, kAssert = 710, kStackError = 714,
                   kLaunchFailed = 719;
  return result == kIllegalAddress || result == kTimeout || result == kAssert ||
         (result >= kStackError && result <= kLaunchFailed);
}

}  // namespace hone::runtime::cuda
