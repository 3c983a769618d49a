#include "daemon/pool/replies.h"

#include <cmath>

#include "core/workload/figures.h"

namespace hone {
namespace {

// A reply's contents are stored, and must fit in one record of an archive.
constexpr size_t kMostReplyBytes = 1 << 20;
constexpr size_t kMostBinaryBytes = 16 << 20;  // A binary is not stored.
// As nanoseconds this is six days. The counts of all bands together still fit in 62 bits.
constexpr int64_t kLargestFigure = int64_t{1} << 49;
constexpr double kMostJoules = 1e9;
constexpr int64_t kMostLaunches = int64_t{1} << 31;

void DiscardFaultyReadings(worker::Reply& reply) {
  const auto usable = [](int64_t nanos) {
    return nanos > 0 && nanos <= kLargestFigure ? nanos : 0;
  };
  if (reply.has_work()) {
    worker::DeviceWork& work = *reply.mutable_work();
    work.set_kernel_ns(usable(work.kernel_ns()));
    work.set_transfer_ns(usable(work.transfer_ns()));
  }
  if (!reply.has_run()) return;
  worker::Run& run = *reply.mutable_run();
  run.set_time_ns(usable(run.time_ns()));
  run.set_prepare_ns(usable(run.prepare_ns()));
  if (!(run.joules() >= 0 && run.joules() <= kMostJoules)) run.set_joules(0);
}

// A worker may not use the codes that mean a cancellation or a lost connection to the daemon.
bool IsWorkersError(int code) {
  return code > static_cast<int>(absl::StatusCode::kCancelled) &&
         code < static_cast<int>(absl::StatusCode::kUnavailable);
}

const char* FindFault(const worker::Request& request, const worker::Reply& reply) {
  if (reply.ByteSizeLong() > (request.has_compile() ? kMostBinaryBytes : kMostReplyBytes))
    return "is too long";
  if (reply.machines_fault()) return "sets a field that only the daemon may set";
  if (reply.work().launch_count() > kMostLaunches || reply.work().run_count() > kMostLaunches) {
    return "counts too many launches";
  }
  if (reply.error_code() != 0) {
    return IsWorkersError(reply.error_code()) ? nullptr : "has an unknown error code";
  }
  if (reply.status() == v1::TRIAL_STATUS_UNSPECIFIED) return "has no status";
  // After any other successful request the caller goes on using the process, so it must be intact.
  if (reply.status() == v1::TRIAL_STATUS_OK && reply.tainted() && !request.has_complete_build()) {
    return "reports success from a damaged process";
  }
  return nullptr;
}

}  // namespace

absl::Status SanitizeReply(const worker::Request& request, worker::Reply& reply) {
  reply.DiscardUnknownFields();
  DiscardFaultyReadings(reply);
  if (const char* fault = FindFault(request, reply)) {
    return absl::DataLossError(std::string("its reply ") + fault);
  }
  const absl::Status figures = CheckNumbers(reply, kLargestFigure);
  return figures.ok() ? figures : absl::DataLossError(figures.message());
}

}  // namespace hone
