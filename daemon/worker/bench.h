#ifndef HONE_DAEMON_WORKER_BENCH_H_
#define HONE_DAEMON_WORKER_BENCH_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <random>

#include "absl/status/status.h"
#include "daemon/worker/energy.h"
#include "daemon/worker/program.h"
#include "daemon/worker/study_buffer.h"
#include "hone/worker/worker.pb.h"

namespace hone {

// A study's data on the device, on which programs are checked and timed. It takes, in order: any
// uploads, Generate(), Adopt(), and then checks and samples. A failing program throws a Fault.
class Bench {
 public:
  Bench(const Context& context, Inspector& inspector, const worker::Allocate& study);

  void Upload(const worker::Upload& upload) { buffers_.at(upload.buffer()).Upload(upload); }
  absl::Status Generate(uint64_t seed);

  // Runs `reference`, if there is one, and takes its outputs as the right ones.
  worker::Reply Adopt(Program* reference, const worker::Adopt& request);

  // Readies all that checks of `program` need, so that its deadline covers only its own work.
  void Prepare(const Program& program);

  // `poison_round` is as in worker::Check.
  worker::Reply Check(Program& program, std::optional<int> poison_round);
  absl::Duration Time(Program& program);
  absl::StatusOr<worker::Reply> Meter(Program& program, const Nvml& nvml);

  const StudyBuffer& buffer(int position) const { return buffers_.at(position); }

 private:
  using Scratch = std::deque<GuardedBuffer>;

  BuffersByName Bind(const v1::Plan& plan, Scratch& scratch);
  absl::Duration RunGuarded(Program& program, Scratch& scratch, std::optional<int> poison_round);
  void AssessDamage();
  void RestoreUpdated();

  const Context& context_;
  Inspector& inspector_;
  Sizes sizes_;
  bool warm_cache_;
  std::deque<StudyBuffer> buffers_;
  Scratch scratch_;  // Shared by all candidates.
  // The reference has its own, so that new inputs leave a candidate's as its last run did.
  Scratch reference_scratch_;
  bool has_adopted_ = false;
  std::mt19937_64 patterns_{std::random_device()()};
};

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_BENCH_H_
