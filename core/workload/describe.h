// Describes workloads, studies and trials as the protocol's messages and as text.

#ifndef HONE_CORE_WORKLOAD_DESCRIBE_H_
#define HONE_CORE_WORKLOAD_DESCRIBE_H_

#include <string>

#include "core/workload/study.h"
#include "hone/v1/service.pb.h"

namespace hone {

v1::Workload Describe(const Workload& workload);
v1::Study Describe(const Study& study);

// Returns a selector that matches only this study, whatever workloads are registered later.
v1::StudySelector SelectorOf(const Study& study);

// Validates the workload at these sizes and counts its candidates. See Study::Create().
absl::StatusOr<v1::CheckWorkloadResponse> CountCandidates(std::shared_ptr<const Workload> workload,
                                                          const Sizes& sizes,
                                                          std::optional<v1::Device> device);

// Returns text such as "tiled TILE=16 WG=64".
std::string CandidateText(const std::string& strategy,
                          const google::protobuf::Map<std::string, std::string>& params);

// Returns the first line of a trial's detail, which is its summary.
std::string FirstLine(const std::string& detail);

// Returns text such as "WRONG_RESULT".
std::string StatusText(v1::TrialStatus status);

// Returns the command that repeats a failed trial. `workload` is a name or a path.
std::string TryCommandText(const std::string& workload, int64_t trial_id);

// Returns text such as "3 WRONG_RESULT, such as tiled TILE=16: ", and then the example's summary
// and the command that repeats it.
std::string FailureText(const v1::FailureGroup& group, const std::string& workload);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_DESCRIBE_H_
