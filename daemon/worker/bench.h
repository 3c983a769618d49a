#ifndef HONE_DAEMON_WORKER_BENCH_H_
#define HONE_DAEMON_WORKER_BENCH_H_

#include <cstdint>
#include <deque>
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
  absl::Duration Adopt(Program* reference);

  // Readies all that checks of `program` need, so that its deadline covers only its own work.
  void Prepare(const Program& program);

  worker::Reply Check(Program& program);
  absl::Duration Time(Program& program);
  absl::StatusOr<worker::Reply> Meter(Program& program, const Nvml& nvml);

  const StudyBuffer& buffer(int position) const { return buffers_.at(position); }

 private:
  BuffersByName Bind(const v1::Plan& plan);
  void PoisonScratch(const v1::Plan& plan);
  absl::Duration RunGuarded(Program& program);
  void AssessDamage();
  void RestoreUpdated();

  const Context& context_;
  Inspector& inspector_;
  Sizes sizes_;
  bool warm_cache_;
  std::deque<StudyBuffer> buffers_;
  std::deque<GuardedBuffer> scratch_;  // Shared by all programs.
  std::mt19937_64 patterns_{std::random_device()()};
};

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_BENCH_H_
