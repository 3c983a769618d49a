#include "daemon/counter/launch.h"

#include <array>
#include <iostream>
#include <sstream>
#include <vector>

#include "absl/strings/str_split.h"
#include "core/base/status.h"

namespace hone::counter {
namespace {

constexpr size_t kLargestChosenGroup = 256;

absl::StatusOr<std::unique_ptr<oclgrind::Kernel>> LoadKernel(oclgrind::Program& program,
                                                             const std::string& name) {
  // Oclgrind gives its reason only on standard error, under a heading.
  const std::ostringstream complaint;
  std::streambuf* const errors = std::cerr.rdbuf(complaint.rdbuf());
  std::unique_ptr<oclgrind::Kernel> kernel(program.createKernel(name));
  std::cerr.rdbuf(errors);
  if (kernel != nullptr) return kernel;
  const std::vector<std::string> lines = absl::StrSplit(complaint.str(), '\n', absl::SkipEmpty());
  return absl::UnimplementedError(
      absl::StrCat("Oclgrind cannot load kernel ", name, lines.size() > 1 ? ": " + lines[1] : ""));
}

void SetArgument(oclgrind::Kernel& kernel, unsigned index, const runtime::BoundArgument& argument,
                 std::span<const size_t> addresses) {
  std::vector<std::byte> bytes(sizeof(size_t));
  if (const auto* scalar = std::get_if<runtime::ScalarArgument>(&argument)) bytes = scalar->bytes;
  oclgrind::TypedValue value{static_cast<unsigned>(bytes.size()), 1,
                             reinterpret_cast<unsigned char*>(bytes.data())};
  if (const auto* buffer = std::get_if<runtime::BufferArgument>(&argument)) {
    value.setPointer(addresses[buffer->position]);
  } else if (const auto* local = std::get_if<runtime::LocalArgument>(&argument)) {
    value = {static_cast<unsigned>(local->size_bytes), 1, nullptr};
  }
  kernel.setArgument(index, value);
}

}  // namespace

absl::StatusOr<OclgrindLaunch> LoadLaunch(oclgrind::Program& program,
                                          const runtime::BoundLaunch& launch,
                                          std::span<const size_t> addresses) {
  OclgrindLaunch bound{.dimensions = static_cast<unsigned>(launch.global_size.size())};
  HONE_ASSIGN_OR_RETURN(bound.kernel, LoadKernel(program, launch.kernel));
  if (bound.kernel->getNumArguments() != launch.arguments.size()) {
    return absl::UnimplementedError("in Oclgrind, kernel " + launch.kernel +
                                    " has other arguments");
  }
  for (unsigned k = 0; k < launch.arguments.size(); ++k) {
    SetArgument(*bound.kernel, k, launch.arguments[k], addresses);
  }
  std::array<size_t, 3> required{};
  bound.kernel->getRequiredWorkGroupSize(required.data());
  size_t room = kLargestChosenGroup;
  for (unsigned d = 0; d < launch.global_size.size(); ++d) {
    bound.global[d] = launch.global_size[d];
    bound.local[d] = launch.local_size.empty() ? required[d] : launch.local_size[d];
    if (bound.local[d] != 0) continue;
    for (bound.local[d] = room; bound.global[d] % bound.local[d] != 0;) --bound.local[d];
    room /= bound.local[d];
  }
  return bound;
}

}  // namespace hone::counter
