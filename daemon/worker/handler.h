#ifndef HONE_DAEMON_WORKER_HANDLER_H_
#define HONE_DAEMON_WORKER_HANDLER_H_

#include <cstdint>
#include <map>
#include <memory>

#include "absl/status/statusor.h"
#include "daemon/worker/bench.h"
#include "daemon/worker/host_bench.h"
#include "daemon/worker/nvml.h"
#include "daemon/worker/throttle.h"
#include "hone/worker/worker.pb.h"

namespace hone {

// A worker's state, and its answer to each of the daemon's requests. Exceptions stop here.
class Handler {
 public:
  worker::Reply Handle(const worker::Request& request);

 private:
  absl::StatusOr<worker::Reply> Dispatch(const worker::Request& request);
  absl::StatusOr<worker::Reply> UseBench(const worker::Request& request);
  absl::StatusOr<worker::Reply> ListTenants(const v1::Device& wanted);
  void Allocate(const worker::Allocate& study);

  std::optional<Nvml> nvml_;
  std::unique_ptr<Context> context_;
  std::unique_ptr<Program> last_build_;
  std::unique_ptr<ThrottleSensor> throttle_;
  std::unique_ptr<Inspector> inspector_;
  worker::Allocate study_;
  // An end-to-end study has the second, and any other the first.
  std::unique_ptr<Bench> bench_;
  std::unique_ptr<HostBench> host_bench_;
  std::map<int64_t, Program> prepared_;
};

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_HANDLER_H_
