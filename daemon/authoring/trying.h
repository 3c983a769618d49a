#ifndef HONE_DAEMON_AUTHORING_TRYING_H_
#define HONE_DAEMON_AUTHORING_TRYING_H_

#include <optional>

#include "core/workload/target.h"
#include "daemon/authoring/checked_run.h"
#include "hone/v1/authoring.pb.h"

namespace hone {

struct TryTask {
  Candidate candidate;
  std::optional<uint64_t>
      seed;  // That of a failed check. If absent, the options' gives the inputs.
  bool with_files = false;
  bool visits_siblings = false;  // Whether the other datasets at these sizes are checked too.
  v1::TryResult result;          // What is known beforehand, such as notices.
  BinarySource compile;          // For the files of a candidate that has a target.
};

// Builds the candidate, and checks it in each way that could have failed it, until one does. Then
// it sends the result, and the files if the task wants them.
absl::Status TryCandidate(const Study& study, TryTask task, const Workbench& bench,
                          const std::function<absl::Status(const v1::TryResponse&)>& send);

}  // namespace hone

#endif  // HONE_DAEMON_AUTHORING_TRYING_H_
