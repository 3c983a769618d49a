#include "client/cli/target.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "client/cli/launcher.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/objective/objective.h"
#include "core/workload/manifest/manifest.h"
#include "core/workload/manifest/t1_reader.h"

namespace hone::cli {

absl::StatusOr<Sizes> ParseSizes(const std::vector<std::string>& assignments) {
  Sizes sizes;
  for (const std::string& assignment : assignments) {
    const std::vector<std::string> sides =
        absl::StrSplit(ValidUtf8(assignment), absl::MaxSplits('=', 1));
    const std::string where = "--size " + assignment;
    if (sides.size() != 2) return Invalid(where, ": write NAME=VALUE, as in --size n=4096");
    const std::string name(absl::StripAsciiWhitespace(sides[0]));
    if (sizes.contains(name)) return Invalid(where, ": ", name, " is given twice");
    HONE_ASSIGN_OR_RETURN(expr::Expression expression,
                          At(where, expr::Expression::Parse(sides[1], {})));
    const Formula formula{std::move(expression), where};
    HONE_ASSIGN_OR_RETURN(sizes[name], formula.Count({}, INT64_MIN));
  }
  return sizes;
}

absl::StatusOr<Files> OpenManifest(const Arguments& arguments) {
  Files files = Files::OnDisk(arguments.workload);
  if (arguments.dialect.empty()) return files;
  if (!IsT1(files.manifest_path())) return Invalid("--dialect applies only to a T1 file");
  HONE_RETURN_IF_ERROR(SetT1Dialect(files, arguments.dialect));
  return files;
}

absl::StatusOr<Target> ResolveTarget(const Arguments& arguments, rpc::Naming naming) {
  HONE_ASSIGN_OR_RETURN(const Sizes sizes, ParseSizes(arguments.sizes));
  v1::StudySelector study;
  study.set_workload(ValidUtf8(arguments.workload));
  study.mutable_sizes()->insert(sizes.begin(), sizes.end());
  study.set_device(ValidUtf8(arguments.device.value_or("")));
  study.set_cache_mode(arguments.warm ? v1::CACHE_MODE_WARM : v1::CACHE_MODE_COLD);
  study.set_objective(ObjectivesByName().at(arguments.objective));
  HONE_ASSIGN_OR_RETURN(Files files, OpenManifest(arguments));
  const bool is_path = rpc::IsPath(arguments.workload);
  if (is_path) {
    HONE_ASSIGN_OR_RETURN(const std::shared_ptr<const Workload> workload, ReadManifest(files));
    if (!workload->obstacle.empty()) return Invalid(workload->obstacle);
  }
  HONE_ASSIGN_OR_RETURN(rpc::Client client, Connect());
  if (is_path) {
    HONE_ASSIGN_OR_RETURN(const v1::Workload workload, client.Register(files.used(), naming));
    study.set_workload(workload.id());
  }
  return Target{std::move(client), std::move(study)};
}

}  // namespace hone::cli
