#include "daemon/counter/launch.h"

#include <array>
#include <iostream>
#include <sstream>
#include <vector>

#include "absl/strings/str_split.h"
#include "core/base/status.h"
#include "core/workload/element.h"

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

void SetArgument(oclgrind::Kernel& kernel, unsigned index, const v1::Argument& argument,
                 const std::map<std::string, size_t>& addresses) {
  std::array<std::byte, sizeof(size_t)> bytes{};
  oclgrind::TypedValue value{sizeof(size_t), 1, reinterpret_cast<unsigned char*>(bytes.data())};
  if (argument.has_buffer()) {
    value.setPointer(addresses.at(argument.buffer()));
  } else if (argument.has_local_bytes()) {
    value = {static_cast<unsigned>(argument.local_bytes()), 1, nullptr};
  } else {
    const Element& element = ElementOf(argument.scalar().type());
    value.size = element.size_bytes;
    if (element.is_float()) {
      element.Encode(std::array{argument.scalar().real()}, bytes.data());
    } else {
      element.Encode(std::array{argument.scalar().integer()}, bytes.data());
    }
  }
  kernel.setArgument(index, value);
}

}  // namespace

absl::StatusOr<BoundLaunch> Bind(oclgrind::Program& program, const v1::Launch& launch,
                                 const std::map<std::string, size_t>& addresses) {
  BoundLaunch bound{.dimensions = static_cast<unsigned>(launch.global_size_size())};
  HONE_ASSIGN_OR_RETURN(bound.kernel, LoadKernel(program, launch.kernel()));
  if (static_cast<int>(bound.kernel->getNumArguments()) != launch.arguments_size()) {
    return absl::UnimplementedError("in Oclgrind, kernel " + launch.kernel() +
                                    " has other arguments");
  }
  for (int k = 0; k < launch.arguments_size(); ++k) {
    SetArgument(*bound.kernel, k, launch.arguments(k), addresses);
  }
  std::array<size_t, 3> required{};
  bound.kernel->getRequiredWorkGroupSize(required.data());
  size_t room = kLargestChosenGroup;
  for (int d = 0; d < launch.global_size_size(); ++d) {
    bound.global[d] = launch.global_size(d);
    bound.local[d] = launch.local_size().empty() ? required[d] : launch.local_size(d);
    if (bound.local[d] != 0) continue;
    for (bound.local[d] = room; bound.global[d] % bound.local[d] != 0;) --bound.local[d];
    room /= bound.local[d];
  }
  return bound;
}

}  // namespace hone::counter
