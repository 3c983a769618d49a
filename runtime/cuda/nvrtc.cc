#include "runtime/cuda/nvrtc.h"

#include <dlfcn.h>

#include <algorithm>
#include <fstream>
#include <list>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/digest.h"
#include "runtime/cuda/driver.h"

namespace hone::runtime::cuda {
namespace {

constexpr int kNvrtcOutOfMemory = 1;
constexpr int kNvrtcBuiltinsFailed = 7;

// The library does not tell its patch level, but its size and its first page differ between builds.
std::string VersionOf(const NvrtcInstallation& installation) {
  std::string start(4096, '\0');
  std::ifstream(installation.library, std::ios::binary).read(start.data(), std::ssize(start));
  std::error_code ignored;
  const std::string build =
      Digester().Add(start, std::filesystem::file_size(installation.library, ignored)).Finish();
  return absl::StrCat("NVRTC ", installation.major, ".", installation.minor, " (",
                      build.substr(0, 6), ")");
}

std::string InstallAdvice(int major) {
  const char* const packages = major == 12 ? "nvidia-cuda-nvrtc-cu12 nvidia-cuda-runtime-cu12 "
                                             "nvidia-cuda-nvcc-cu12 nvidia-cuda-cccl-cu12"
                                           : "'cuda-toolkit[nvrtc,cudart,crt,cccl]==13.*'";
  return absl::StrCat("install the CUDA ", major, " toolkit, or run `pip install ", packages,
                      "` in Hone's Python environment");
}

// CUDA 13 has dropped the GPUs before Turing.
int NewestCudaFor(int compute_capability) { return compute_capability < 75 ? 12 : INT_MAX; }

}  // namespace

const Nvrtc& Nvrtc::Choose(int compute_capability, std::optional<int> cuda_major) {
  static const std::list<Nvrtc>& all = *[] {
    auto* found = new std::list<Nvrtc>;
    for (NvrtcInstallation& each : FindNvrtcInstallations()) found->emplace_back(std::move(each));
    return found;
  }();
  // A driver loads the cubins of any NVRTC up to its own major version, whatever the minor one.
  const int newest = std::min(NewestCudaFor(compute_capability), cuda_major.value_or(INT_MAX));
  for (const Nvrtc& nvrtc : all) {
    if (nvrtc.installation().major >= 12 && nvrtc.installation().major <= newest) return nvrtc;
  }
  const std::string advice = absl::StrCat(InstallAdvice(std::min(newest, 13)), "; ", kNvrtcVariable,
                                          " names a folder elsewhere");
  if (all.empty()) throw Unavailable("NVRTC, which compiles CUDA, is not found: " + advice);
  const NvrtcInstallation& first = all.front().installation();
  const std::string cause =
      first.major < 12 ? "is too old"
      : first.major > cuda_major.value_or(INT_MAX)
          ? absl::StrCat("is too new for NVIDIA's driver ", Api().version, ", which has CUDA ",
                         Api().cuda_major, ".", Api().cuda_minor)
          : absl::StrCat("no longer compiles for sm_", compute_capability);
  throw Unavailable(absl::StrCat("NVRTC ", first.major, ".", first.minor, " in ",
                                 first.library.parent_path().string(), " ", cause, ": ", advice));
}

Nvrtc::Nvrtc(NvrtcInstallation installation)
    : installation_(std::move(installation)), version_(VersionOf(installation_)) {}

std::string Nvrtc::HeadersAdvice() const { return InstallAdvice(installation_.major); }

void* Nvrtc::Library() const {
  std::call_once(loaded_, [this] {
    // NVRTC loads its second library by name, which finds one that is loaded already.
    for (const std::filesystem::path& path : {installation_.builtins, installation_.library}) {
      library_ = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
      if (library_ != nullptr) continue;
      const char* const cause = dlerror();  // NOLINT(concurrency-mt-unsafe)
      throw Unavailable(absl::StrCat("NVRTC does not load: ", cause, "; ", HeadersAdvice()));
    }
  });
  return library_;
}

template <typename... Arguments>
int Nvrtc::Call(const char* name, Arguments... arguments) const {
  auto* function = reinterpret_cast<int (*)(Arguments...)>(dlsym(Library(), name));
  if (function == nullptr) throw Unavailable(absl::StrCat(version_, " lacks ", name));
  const int result = function(arguments...);
  if (result == kNvrtcOutOfMemory)
    throw DeviceError(DeviceError::Kind::kOutOfMemory, absl::StrCat(name, " ran out of memory"));
  if (result == kNvrtcBuiltinsFailed)
    throw Unavailable(absl::StrCat(version_, " cannot use ", installation_.builtins.string()));
  return result;
}

void Nvrtc::RequireSupport(int compute_capability) const {
  int count = 0;
  Call("nvrtcGetNumSupportedArchs", &count);
  std::vector<int> supported(count);
  Call("nvrtcGetSupportedArchs", supported.data());
  if (std::ranges::count(supported, compute_capability) > 0) return;
  throw Unavailable(absl::StrCat(version_, " does not compile for sm_", compute_capability,
                                 ", but for sm_", absl::StrJoin(supported, ", sm_"),
                                 "; install one that does"));
}

NvrtcResult Nvrtc::Compile(const std::string& source, std::span<const HeaderText> headers,
                           const std::vector<std::string>& name_expressions, int compute_capability,
                           std::vector<std::string> options) const {
  RequireSupport(compute_capability);
  for (const std::filesystem::path& folder : installation_.header_folders)
    options.push_back("-I" + folder.string());
  // NVRTC's own cache, from 12.9 on, would start the driver in every builder.
  if (std::pair(installation_.major, installation_.minor) >= std::pair(12, 9))
    options.emplace_back("--no-cache");
  std::vector<const char*> names, texts, words;
  for (const HeaderText& header : headers) {
    names.push_back(header.name);
    texts.push_back(header.text);
  }
  for (const std::string& option : options) words.push_back(option.c_str());

  void* program = nullptr;
  Call("nvrtcCreateProgram", &program, source.c_str(), "<parameters>",
       static_cast<int>(names.size()), texts.data(), names.data());
  const absl::Cleanup destroy = [&] { Call("nvrtcDestroyProgram", &program); };
  for (const std::string& name : name_expressions)
    Call("nvrtcAddNameExpression", program, name.c_str());
  NvrtcResult result;
  result.has_compiled =
      Call("nvrtcCompileProgram", program, static_cast<int>(words.size()), words.data()) == 0;

  const auto read = [&](const char* size_function, const char* function) {
    size_t size_bytes = 0;
    Call(size_function, program, &size_bytes);
    std::string bytes(size_bytes, '\0');
    Call(function, program, bytes.data());
    return bytes;
  };
  result.log = read("nvrtcGetProgramLogSize", "nvrtcGetProgramLog");
  std::erase(result.log, '\0');
  if (!result.has_compiled) return result;
  result.cubin = read("nvrtcGetCUBINSize", "nvrtcGetCUBIN");
  for (const std::string& name : name_expressions) {
    const char* lowered = nullptr;
    Call("nvrtcGetLoweredName", program, name.c_str(), &lowered);
    result.lowered_names.emplace_back(lowered != nullptr ? lowered : "");
  }
  return result;
}

}  // namespace hone::runtime::cuda
