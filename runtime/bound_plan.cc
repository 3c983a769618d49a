#include "runtime/bound_plan.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/status.h"
#include "core/workload/data/element.h"
#include "core/workload/planning/banding.h"

namespace hone::runtime {
namespace {

bool IsKnown(v1::ElementType type) {
  return type != v1::ELEMENT_TYPE_UNSPECIFIED && v1::ElementType_IsValid(type);
}

absl::Status TooNewError(const std::string& what) {
  return absl::FailedPreconditionError(
      absl::StrCat("the plan's ", what, " is of a kind that this version of Hone does not know; ",
                   "upgrade it to the daemon's version"));
}

ScalarArgument Encode(const v1::Scalar& scalar) {
  const Element& element = ElementOf(scalar.type());
  ScalarArgument argument{scalar, std::vector<std::byte>(element.size_bytes)};
  if (element.is_float()) {
    element.Encode(std::array{scalar.real()}, argument.bytes.data());
  } else {
    element.Encode(std::array{scalar.integer()}, argument.bytes.data());
  }
  return argument;
}

absl::StatusOr<BoundLaunch> BindLaunch(const v1::Launch& launch,
                                       const std::vector<v1::Buffer>& buffers) {
  BoundLaunch bound{launch.kernel(),
                    {launch.global_size().begin(), launch.global_size().end()},
                    {launch.local_size().begin(), launch.local_size().end()}};
  const size_t dimensions = bound.global_size.size();
  if (dimensions < 1 || dimensions > 3 ||
      (!bound.local_size.empty() && bound.local_size.size() != dimensions)) {
    return absl::InternalError("the plan has no valid range for kernel " + launch.kernel());
  }
  for (const v1::Argument& argument : launch.arguments()) {
    if (argument.has_buffer()) {
      const auto found = std::ranges::find(buffers, argument.buffer(), &v1::Buffer::name);
      if (found == buffers.end()) {
        return absl::InternalError("the plan has no buffer " + argument.buffer());
      }
      bound.arguments.emplace_back(BufferArgument{static_cast<size_t>(found - buffers.begin())});
    } else if (argument.has_local_bytes()) {
      bound.arguments.emplace_back(LocalArgument{argument.local_bytes()});
    } else if (IsKnown(argument.scalar().type())) {
      bound.arguments.emplace_back(Encode(argument.scalar()));
    } else {
      return TooNewError(
          absl::StrCat("argument ", bound.arguments.size() + 1, " of kernel ", launch.kernel()));
    }
  }
  return bound;
}

// `part` is a Plan or a Band, and `buffers` are the workload's as it has them.
template <typename Part>
absl::StatusOr<BoundPlan> BindPart(const Part& part, std::vector<v1::Buffer> buffers) {
  BoundPlan bound{.buffers = std::move(buffers)};
  bound.first_scratch = bound.buffers.size();
  bound.buffers.insert(bound.buffers.end(), part.scratch().begin(), part.scratch().end());
  for (const v1::Buffer& buffer : bound.buffers) {
    if (!IsKnown(buffer.type())) return TooNewError("buffer " + buffer.name());
  }
  for (const v1::Launch& launch : part.launches()) {
    HONE_ASSIGN_OR_RETURN(bound.launches.emplace_back(), BindLaunch(launch, bound.buffers));
  }
  return bound;
}

}  // namespace

absl::StatusOr<BoundPlan> Bind(const v1::Plan& plan) {
  return BindPart(plan, {plan.buffers().begin(), plan.buffers().end()});
}

absl::StatusOr<BoundPlan> Bind(const v1::Plan& plan, const v1::Band& band) {
  if (band.slices_size() != plan.buffers_size()) {
    return absl::InternalError("a band of the plan does not have a slice of each buffer");
  }
  std::vector<v1::Buffer> slices;
  for (int k = 0; k < plan.buffers_size(); ++k) {
    if (!IsKnown(plan.buffers(k).type())) return TooNewError("buffer " + plan.buffers(k).name());
    slices.push_back(SlicedBuffer(plan.buffers(k), band.slices(k)));
  }
  return BindPart(band, std::move(slices));
}

}  // namespace hone::runtime
