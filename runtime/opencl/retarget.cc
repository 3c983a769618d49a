#include "runtime/opencl/retarget.h"

#include <algorithm>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/base/status.h"

namespace hone::runtime::opencl {
namespace {

constexpr const char* kMarkWord = "hone_needs_target";

std::string Mark() { return absl::StrCat("//", kMarkWord, " "); }

}  // namespace

// The added kernel has a mark even if the source has none, so a compiler that drops them is
// noticed. NVIDIA's compiler fails on the argument information of a kernel without parameters.
std::string MarkedSource(const std::string& source, const CodeTarget& target) {
  return absl::StrCat("#define ", target.macro, " \"", Mark(), "\"\n", source,
                      "\n__kernel void hone_keeps_marks(int unused) { __asm__ volatile(\"", Mark(),
                      "membar.cta;\"); }\n");
}

absl::StatusOr<std::string> Retarget(const std::string& ptx, const CodeTarget& target) {
  const std::string directive = "\n.target ";
  const size_t found = ptx.find(directive);
  if (found == std::string::npos) return FailedPrecondition("the driver's binary is not PTX");
  const size_t start = found + directive.size();
  const std::string written = ptx.substr(start, ptx.find_first_of(", \t\r\n", start) - start);
  if (written != target.base && written != target.name) {
    return FailedPrecondition("the driver's PTX is for ", written, ", not ", target.base);
  }
  std::string code = ptx;
  code.replace(start, written.size(), target.name);
  if (absl::StrReplaceAll({{Mark(), ""}}, &code) == 0 || absl::StrContains(code, kMarkWord)) {
    return FailedPrecondition("the driver's compiler does not keep the instructions after ",
                              target.macro, " as they are");
  }
  return code;
}

std::string FinishedCode(const Context& context, const cl::Program& marked,
                         const CodeTarget& target) {
  // An application's context may hold other devices too.
  const std::vector<cl::Device> devices = marked.getInfo<CL_PROGRAM_DEVICES>();
  const auto own = std::ranges::find(devices, context.device(), &cl::Device::get);
  const std::vector<unsigned char> binary =
      marked.getInfo<CL_PROGRAM_BINARIES>().at(own - devices.begin());
  absl::StatusOr<std::string> code = Retarget({binary.begin(), binary.end()}, target);
  if (code.ok()) return *std::move(code);
  throw CandidateFault(
      v1::TRIAL_STATUS_BUILD_FAILED,
      absl::StrCat("cannot build for the target ", target.name, ": ", code.status().message()));
}

cl::Program LoadBinary(const Context& context, const std::string& code,
                       const std::string& options) try {
  cl::Program program(context.context, {context.device},
                      cl::Program::Binaries{{code.begin(), code.end()}});
  program.build({context.device}, options.c_str());
  return program;
} catch (const cl::Error& error) {
  if (error.err() != CL_INVALID_BINARY) throw;
  throw CandidateFault(v1::TRIAL_STATUS_BUILD_FAILED,
                       "the driver refuses the code for this target: " + ErrorText(error));
}

}  // namespace hone::runtime::opencl
