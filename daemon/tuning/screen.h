#ifndef HONE_DAEMON_TUNING_SCREEN_H_
#define HONE_DAEMON_TUNING_SCREEN_H_

#include <memory>

#include "absl/status/statusor.h"
#include "daemon/tuning/lab.h"
#include "daemon/tuning/options.h"

namespace hone {

// The search phase: keeps the builders fed from `searcher`, and checks and briefly times each
// candidate as its build ends. The default candidate goes first. Loads the inputs on the way.
absl::StatusOr<v1::StopReason> Screen(Lab& lab, std::unique_ptr<Searcher> searcher,
                                      const JobOptions& options);

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_SCREEN_H_
