#ifndef HONE_DAEMON_WORKER_HARNESS_H_
#define HONE_DAEMON_WORKER_HARNESS_H_

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "daemon/worker/tolerance.h"
#include "hone/worker/worker.pb.h"

namespace hone {

// A study's data, on which plans are checked and timed. Each method serves the request of its name
// in worker.proto. They come in this order: any uploads, Generate(), RunReference(), and then
// checks and samples of loaded plans. A plan that fails throws a CandidateFault, except for a
// wrong output, which sets the status of `reply`.
class Harness {
 public:
  virtual ~Harness() = default;

  virtual void Upload(const worker::Upload& upload) = 0;
  virtual absl::Status Generate(const worker::Generate& request) = 0;
  virtual Contents ContentsOf(int buffer, worker::Download::Version version) = 0;

  // Readies all that checks of the plan need, so that their deadlines cover only its own work.
  virtual void Load(int64_t id, const v1::Plan& plan) = 0;
  virtual void Release(int64_t id) = 0;

  virtual void RunReference(const worker::RunReference& request, worker::Reply& reply) = 0;
  virtual void Check(int64_t id, std::optional<int> poison_round, worker::Reply& reply) = 0;
  virtual worker::Inspection Inspect() = 0;
  virtual absl::StatusOr<worker::Run> Time(int64_t id) = 0;
  virtual v1::StageTimings TimeStages(int64_t id) = 0;
};

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_HARNESS_H_
