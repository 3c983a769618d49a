// The options that several commands take, and what they mean. Each function that adds an option
// binds it to a variable, which must live until the arguments have been read.

#ifndef HONE_CLIENT_CLI_SHARED_OPTIONS_H_
#define HONE_CLIENT_CLI_SHARED_OPTIONS_H_

#include <CLI/CLI.hpp>
#include <optional>
#include <string>
#include <vector>

#include "client/cli/output.h"
#include "client/rpc/client.h"
#include "core/objective/objective.h"
#include "core/search/recorded_space.h"
#include "core/workload/scope.h"

namespace hone::cli {

struct StudyOptions {
  // Adds WORKLOAD, --size, --device and --dialect.
  void AddWorkloadOptions(CLI::App& command);
  // Adds those, --dataset, --warm and --objective.
  void AddAll(CLI::App& command);
  void AddSizeOption(CLI::App& command, const char* description);
  // Adds all of them but WORKLOAD and --dialect.
  void AddSelectorOptions(CLI::App& command);
  // The study without its workload. `range` is as for ParseSizes().
  absl::StatusOr<v1::StudySelector> ParseSelector(v1::Range* range = nullptr) const;
  void AddObjectiveOption(CLI::App& command, const char* description);

  std::string workload;
  std::string dialect;
  std::vector<std::string> sizes;  // Each is "name=expression".
  std::string dataset;
  std::optional<std::string> device;
  bool warm = false;
  std::string objective = RulesOf(kDefaultObjective).Describe().name;
};

// A study, and a connection to the daemon that knows its workload.
struct Target {
  // Makes a call about this study.
  template <typename Response, typename Request>
  absl::StatusOr<Response> Call(Request request) const {
    *request.mutable_study() = study;
    return client.Call<Response>(request);
  }

  rpc::Client client;
  v1::StudySelector study;
};

// Connects, and registers the workload if it is given by its path. A bad manifest starts no daemon.
// `range` is as for ParseSizes().
absl::StatusOr<Target> ResolveTarget(const StudyOptions& options,
                                     rpc::Naming naming = rpc::Naming::kKeep,
                                     v1::Range* range = nullptr);

// Makes one call about the study that `options` select, and prints the response's notices.
template <typename Response, typename Request>
absl::StatusOr<Response> QueryStudy(const StudyOptions& options, const Request& request) {
  HONE_ASSIGN_OR_RETURN(const Target target, ResolveTarget(options));
  HONE_ASSIGN_OR_RETURN(Response response, target.Call<Response>(request));
  PrintNotices(response.notices());
  return response;
}

// Evaluates the values of --size. Spans go to `range`, and are an error if that is null.
absl::StatusOr<Sizes> ParseSizes(const std::vector<std::string>& assignments,
                                 v1::Range* range = nullptr);

// Reads the file that --sizes names into `range`, which must have no spans.
absl::Status ReadSizeList(const std::string& path, const Sizes& fixed, v1::Range& range);

struct JobBounds {
  // Adds --timeout.
  void AddTimeoutOption(CLI::App& command);
  // Adds that, --budget and --trials.
  void AddAll(CLI::App& command);
  absl::StatusOr<v1::TuneOptions> Parse() const;

  std::optional<std::string> budget;
  std::optional<int> trials;
  std::optional<std::string> timeout;
};

struct SearcherOptions {
  // Adds --search and --seed.
  void AddAll(CLI::App& command);

  std::string method = "model";
  std::optional<uint64_t> seed;
};

// Reads a CSV or T4 file, such as --history names.
absl::StatusOr<RecordedSpace> LoadRecorded(const std::string& path);

void AddDialectOption(CLI::App& command, std::string& dialect);
void AddKeepOption(CLI::App& command, std::optional<int>& keep);
void AddForceOption(CLI::App& command, bool& force);

}  // namespace hone::cli

#endif  // HONE_CLIENT_CLI_SHARED_OPTIONS_H_
