// Reads a workload that a user gives by its path, for rpc::Client to send to the daemon.

#ifndef HONE_CLIENT_RPC_LOCAL_WORKLOAD_H_
#define HONE_CLIENT_RPC_LOCAL_WORKLOAD_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "core/workload/files.h"
#include "core/workload/workload.h"

namespace hone::rpc {

// Whether `workload` is the path of a manifest, its folder or a T1 file, and not a name.
bool IsPath(const std::string& workload);

struct LocalWorkload {
  std::shared_ptr<const Workload> parsed;
  std::shared_ptr<const Files> files;
  std::shared_ptr<const Bundle> bundle;  // Those of the files that the daemon needs.
};

// Reads and validates the workload if IsPath(). For a name, every member of the result is null.
// `dialect` overrides a T1 file's own, and is an error for anything else.
absl::StatusOr<LocalWorkload> ReadIfPath(const std::string& workload,
                                         const std::string& dialect = "");

class Client;

// Reads a built-in or registered workload from the daemon's copy of its files.
absl::StatusOr<std::shared_ptr<const Workload>> FetchWorkload(const Client& client,
                                                              const std::string& name);

}  // namespace hone::rpc

#endif  // HONE_CLIENT_RPC_LOCAL_WORKLOAD_H_
