#ifndef HONE_DAEMON_WORKER_HOST_BENCH_H_
#define HONE_DAEMON_WORKER_HOST_BENCH_H_

#include <cstdint>
#include <deque>
#include <map>
#include <optional>

#include "absl/status/statusor.h"
#include "daemon/worker/bench.h"
#include "daemon/worker/guarded_band.h"
#include "daemon/worker/host_buffer.h"
#include "daemon/worker/pipeline.h"

namespace hone {

// A study's data in the host's memory, on which plans with bands are checked and timed from host to
// host. It is to an end-to-end study what Bench is to the others. A failing plan throws a Fault.
class HostBench {
 public:
  HostBench(const Context& context, Inspector& inspector, const worker::Allocate& study);

  // Takes any request that follows Allocate.
  absl::StatusOr<worker::Reply> Handle(const worker::Request& request);

  // The stages of a program of another objective's study, in one band, on that bench's inputs.
  worker::Reply TimeStages(const Bench& bench, const Program& program);

 private:
  struct Prepared {
    v1::Plan plan;
    cl::Program program;
    int64_t local_bytes = 0;
    bool has_run = false;
  };

  void Prepare(const worker::Prepare& prepare);
  // Each sets the reply's time. Without a `poison_round` the plan runs as in an application: with
  // no guards, on memory that is as the last such run left it.
  HostRun Run(Prepared& prepared, std::optional<int> poison_round, worker::Reply& reply);
  void Check(const worker::Check& check, worker::Reply& reply);
  void TimeStages(Prepared& prepared, worker::Reply& reply);

  const Context& context_;
  Sizes sizes_;
  std::deque<HostBuffer> buffers_;
  Pipeline pipeline_;
  GuardedBand guarded_;
  std::map<int64_t, Prepared> prepared_;
};

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_HOST_BENCH_H_
