#ifndef HONE_RUNTIME_CUDA_NVRTC_H_
#define HONE_RUNTIME_CUDA_NVRTC_H_

#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/nvrtc_search.h"

namespace hone::runtime::cuda {

struct HeaderText {
  const char* name;
  const char* text;
};

struct NvrtcResult {
  bool has_compiled = false;
  std::string log;
  std::string cubin;
  std::vector<std::string> lowered_names;  // One for each name expression.
};

// One installation of NVIDIA's run-time compiler, which is loaded at its first use. What is missing
// or unsuitable is thrown as a kUnavailable error. Safe from any thread.
class Nvrtc {
 public:
  // The first that can compile for this GPU, and whose code a driver for `cuda_major` loads.
  static const Nvrtc& Choose(int compute_capability, std::optional<int> cuda_major);

  explicit Nvrtc(NvrtcInstallation installation);

  const NvrtcInstallation& installation() const { return installation_; }
  // Such as "NVRTC 13.0 (5a1c09)". The digits tell apart the builds of one version.
  const std::string& version() const { return version_; }
  // What installs its headers.
  std::string HeadersAdvice() const;

  NvrtcResult Compile(const std::string& source, std::span<const HeaderText> headers,
                      const std::vector<std::string>& name_expressions, int compute_capability,
                      std::vector<std::string> options) const;

 private:
  void* Library() const;
  template <typename... Arguments>
  int Call(const char* name, Arguments... arguments) const;
  void RequireSupport(int compute_capability) const;

  const NvrtcInstallation installation_;
  const std::string version_;
  mutable std::once_flag loaded_;
  mutable void* library_ = nullptr;
};

}  // namespace hone::runtime::cuda

#endif  // HONE_RUNTIME_CUDA_NVRTC_H_
