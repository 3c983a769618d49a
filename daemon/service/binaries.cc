#include "daemon/service/binaries.h"

#include "absl/strings/str_join.h"
#include "core/base/digest.h"
#include "core/base/status.h"

namespace hone {

absl::StatusOr<std::shared_ptr<const v1::Binary>> Binaries::Get(const v1::Device& device,
                                                                const v1::Plan& plan) {
  const std::string key =
      Digester()
          .Add(device.compute_capability(), device.driver_version(), plan.source(),
               plan.build_options(), absl::StrJoin(plan.kernels(), ";"),
               absl::StrJoin(plan.symbols(), ";"), plan.target())
          .Finish();
  if (auto known = known_.Find(key)) return known;
  const std::scoped_lock lock(compiling_[std::hash<std::string>()(key) % compiling_.size()]);
  if (auto known = known_.Find(key)) return known;
  HONE_ASSIGN_OR_RETURN(v1::Binary compiled, compile_(device, plan));
  compiled.clear_log();
  auto binary = std::make_shared<const v1::Binary>(std::move(compiled));
  known_.Add(key, binary, static_cast<int64_t>(binary->ByteSizeLong()));
  return binary;
}

}  // namespace hone
