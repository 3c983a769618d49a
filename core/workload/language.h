#ifndef HONE_CORE_WORKLOAD_LANGUAGE_H_
#define HONE_CORE_WORKLOAD_LANGUAGE_H_

// What sets the kernel languages apart, for the code that is shared between their back ends.

#include <string>

#include "absl/status/statusor.h"
#include "hone/v1/device.pb.h"
#include "hone/v1/plan.pb.h"

namespace hone {

struct Language {
  v1::Language id;
  const char* name;       // In a manifest.
  const char* title;      // In a sentence.
  const char* extension;  // Of its source files.
  // Whether kernels have C++ names, which the compiler must be told, and may include its headers.
  bool is_cpp = false;
  // Whether the daemon compiles for its clients.
  bool has_binaries = false;
  // Whether hone-counter can run it.
  bool is_simulated = false;
  // Whether Hone writes a C header for it, and a script that repeats a run.
  bool has_standalone_runners = false;
};

// An unspecified or unknown language is OpenCL.
const Language& LanguageOf(v1::Language id);
absl::StatusOr<v1::Language> FindLanguage(const std::string& name);

inline bool Runs(const v1::Device& device, v1::Language language) {
  return LanguageOf(device.language()).id == LanguageOf(language).id;
}

// Whether a client runs this plan from the daemon's binary, and not from its source.
inline bool NeedsBinary(const v1::Plan& plan) {
  return LanguageOf(plan.language()).has_binaries || !plan.target().empty();
}

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_LANGUAGE_H_
