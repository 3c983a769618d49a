// From a command's arguments to the study that they mean.

#ifndef HONE_CLIENT_CLI_TARGET_H_
#define HONE_CLIENT_CLI_TARGET_H_

#include <string>
#include <vector>

#include "client/cli/commands.h"
#include "client/rpc/client.h"
#include "core/workload/scope.h"

namespace hone::cli {

// From "name=expression" texts.
absl::StatusOr<Sizes> ParseSizes(const std::vector<std::string>& assignments);

// The files of the manifest or T1 file that the arguments name by its path.
absl::StatusOr<Files> OpenManifest(const Arguments& arguments);

struct Target {
  rpc::Client client;
  v1::StudySelector study;
};

// Gives the daemon the workload if it is given by its path. A bad manifest starts no daemon.
absl::StatusOr<Target> ResolveTarget(const Arguments& arguments,
                                     rpc::Naming naming = rpc::Naming::kKeep);

}  // namespace hone::cli

#endif  // HONE_CLIENT_CLI_TARGET_H_
