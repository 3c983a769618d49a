// What each of hone's commands does, once its arguments are parsed.

#ifndef HONE_CLIENT_CLI_COMMANDS_H_
#define HONE_CLIENT_CLI_COMMANDS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/objective/objective.h"

namespace hone::cli {

struct Arguments {
  bool json = false;
  std::string workload;
  std::string dialect;             // Of a T1 file; empty for its own.
  std::vector<std::string> sizes;  // "name=expression".
  std::optional<std::string> device;
  bool warm = false;
  std::string objective = RulesOf(kDefaultObjective).Describe().name;

  std::optional<std::string> budget;
  std::optional<std::string> timeout;
  std::optional<int> trials;
  std::optional<uint64_t> seed;
  std::string search = "model";
  bool no_early_stop = false;
  bool retry_failed = false;
  std::optional<std::string> reference;
  bool detach = false;
  std::vector<std::string> sweeps;  // "name=list".

  bool no_tune = false;
  bool watch = false;
  std::optional<int64_t> trial;
  std::optional<int64_t> versus;
  bool refresh = false;
  std::vector<int64_t> jobs;

  std::optional<std::string> out;
  std::string file = "-";
  std::vector<std::string> workloads;
  bool force = false;
  bool header = false;
  std::string prefix;
  bool replace_names = false;

  bool all = false;
  std::string folder = "row_sums";

  std::string space;
  std::vector<std::string> history;
  int seeds = 10;
  int in_flight = 1;
};

absl::Status Tune(const Arguments& arguments);
absl::Status Best(const Arguments& arguments);
absl::Status Trials(const Arguments& arguments);
absl::Status Profile(const Arguments& arguments);
absl::Status Report(const Arguments& arguments);
absl::Status History(const Arguments& arguments);
absl::Status Pin(const Arguments& arguments);
absl::Status Unpin(const Arguments& arguments);
absl::Status Jobs(const Arguments& arguments);
absl::Status Cancel(const Arguments& arguments);
absl::Status Export(const Arguments& arguments);
absl::Status Import(const Arguments& arguments);
absl::Status Check(const Arguments& arguments);
absl::Status Devices(const Arguments& arguments);
absl::Status Workloads(const Arguments& arguments);
absl::Status Forget(const Arguments& arguments);
absl::Status Init(const Arguments& arguments);
absl::Status Replay(const Arguments& arguments);

}  // namespace hone::cli

#endif  // HONE_CLIENT_CLI_COMMANDS_H_
