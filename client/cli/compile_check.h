#ifndef HONE_CLIENT_CLI_COMPILE_CHECK_H_
#define HONE_CLIENT_CLI_COMPILE_CHECK_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "core/workload/workload.h"
#include "hone/v1/service.pb.h"

namespace hone::cli {

// Counts the workload's candidates on a typical GPU of this architecture, and compiles its
// reference and a sample of each strategy's candidates in this process. Fails with the first of
// them that does not compile or does not suit its launches. One past a GPU's limits is a notice.
absl::StatusOr<v1::CheckWorkloadResponse> CheckByCompiling(
    const std::shared_ptr<const Workload>& workload, const Sizes& sizes,
    const std::string& architecture);

}  // namespace hone::cli

#endif  // HONE_CLIENT_CLI_COMPILE_CHECK_H_
