// What a study's buffer should hold, and what to say when it does not, wherever it is kept.

#ifndef HONE_DAEMON_WORKER_OUTPUT_CHECKER_H_
#define HONE_DAEMON_WORKER_OUTPUT_CHECKER_H_

#include <cstdint>
#include <functional>
#include <future>

#include "core/workload/data/fill.h"
#include "daemon/worker/device_context.h"
#include "daemon/worker/error_places.h"
#include "daemon/worker/tolerance.h"
#include "hone/worker/worker.pb.h"

namespace hone {

Contents DeviceContents(DeviceContext& context, const runtime::Memory& buffer);
// `bytes` must outlive the result.
Contents HostContents(const std::vector<std::byte>& bytes);

// Queues a comparison. Getting its result throws an INPUT_MODIFIED fault if `got` differs from
// `initial`. The references must outlive that.
[[nodiscard]] std::future<void> CheckUnchanged(DeviceContext& context, const v1::Buffer& layout,
                                               const runtime::Memory& got,
                                               const runtime::Memory& initial);

// Compares `got`, or else the decoy that takes its place. `initial` is that of an `inout` buffer.
std::future<runtime::Difference> CompareOutput(DeviceContext& context, const v1::Buffer& layout,
                                               const runtime::Memory& got,
                                               const runtime::Memory& want,
                                               const runtime::Memory& initial,
                                               const runtime::Tolerance& tolerance,
                                               worker::Decoy decoy);

// The three versions of an output in the host's memory. Only an `inout` buffer has initial
// contents.
struct HostVersions {
  std::vector<std::byte> got, want, initial;
};

// Decides whether one of a study's outputs is right.
class OutputChecker {
 public:
  // How to reach the output's three versions. Only an `inout` buffer has initial contents.
  struct Access {
    const Contents& ContentsOf(worker::Download::Version version) const {
      if (version == worker::Download::INITIAL) return initial;
      return version == worker::Download::WANT ? want : got;
    }

    Contents got, want, initial;
    // As CompareOutput().
    std::function<std::future<runtime::Difference>(const runtime::Tolerance&, worker::Decoy)>
        compare;
  };

  // The references must outlive the result.
  static Access OnHost(DeviceContext& context, const v1::Buffer& layout,
                       const HostVersions& versions);

  // `position` is the buffer's among the study's.
  OutputChecker(worker::BufferSetup setup, int position, Access access);

  // Derives the tolerance for a new right output, and tries the decoys if the request asks. `got`
  // must hold the previous right output, if there was one. Throws a fault if the reference has left
  // only NaN.
  void RunReference(const worker::RunReference& request, worker::Reply& reply);

  // Queues a comparison. Getting its result adds the output's error to the reply, or sets
  // WRONG_RESULT there.
  [[nodiscard]] std::future<void> Check(worker::Reply& reply) const;
  v1::OutputErrors Errors() const {
    return LocateErrors(layout(), tolerance_, access_.got, access_.want, access_.initial);
  }

 private:
  const v1::Buffer& layout() const { return setup_.buffer(); }
  void TryDecoy(worker::Decoy decoy, worker::Reply& reply) const;
  void TryFlatDecoy(worker::Reply& reply) const;
  worker::DecoyResult& ReportDecoy(worker::Decoy decoy, double error_over_tolerance,
                                   worker::Reply& reply) const;
  void Report(const runtime::Difference& difference, worker::Reply& reply) const;
  std::string Explain(const runtime::Difference& difference) const;

  const worker::BufferSetup setup_;
  const int position_;
  const Access access_;
  runtime::Tolerance tolerance_;
  bool is_tightened_ = false;
  bool has_previous_ = false;
};

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_OUTPUT_CHECKER_H_
