#ifndef HONE_DAEMON_SERVICE_QUERIES_H_
#define HONE_DAEMON_SERVICE_QUERIES_H_

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>

#include "daemon/pool/sharing_sensor.h"
#include "daemon/scheduler/scheduler.h"
#include "daemon/service/answer_cache.h"
#include "daemon/service/binaries.h"

namespace hone {

// Counts GetBest calls by answer and by latency. Takes no lock, and is safe from any thread.
struct QueryTally {
  static constexpr std::array kBoundsSeconds = {5e-6, 2e-5, 1e-4, 5e-4, 2e-3,
                                                0.01, 0.05, 0.25, 1.0};

  // `outcome` is one of the two counts below. `latency` is the time spent in the daemon.
  void Note(std::atomic<int64_t>& outcome, absl::Duration latency) {
    const auto* bound = std::ranges::lower_bound(kBoundsSeconds, absl::ToDoubleSeconds(latency));
    ++outcome;
    ++by_latency[bound - kBoundsSeconds.begin()];
    total_ns += absl::ToInt64Nanoseconds(latency);
  }

  std::array<std::atomic<int64_t>, v1::Provenance_ARRAYSIZE> by_provenance{};
  std::atomic<int64_t> errors = 0;
  // The calls within each bound but above the previous one, and lastly those above all bounds.
  std::array<std::atomic<int64_t>, kBoundsSeconds.size() + 1> by_latency{};
  std::atomic<int64_t> total_ns = 0;
};

// Answers the calls that running applications make, without knowing of gRPC. No call waits for a
// device. Safe from any thread.
class Queries {
 public:
  // The references must outlive this object.
  Queries(Catalog& catalog, ResultStore& results, Scheduler& scheduler, RecentClients& clients,
          Binaries& binaries)
      : answers_(catalog, results),
        binaries_(binaries),
        results_(results),
        scheduler_(scheduler),
        clients_(clients) {}

  absl::Status GetBest(const v1::GetBestRequest& request, v1::GetBestResponse& response);
  // Answers and returns true if that needs neither the database nor the scheduler.
  bool GetBestAtOnce(const v1::GetBestRequest& request, v1::GetBestResponse& response);
  // Writes each new answer, until `caller_left` returns true or the study has no answer.
  absl::Status WatchBest(const v1::GetBestRequest& request,
                         const std::function<void(const v1::GetBestResponse&)>& write,
                         const std::function<bool()>& caller_left);
  // The request's process id counts only if it is `from_this_host`.
  absl::StatusOr<v1::ReportTimingsResponse> ReportTimings(const v1::ReportTimingsRequest& request,
                                                          bool from_this_host);

  const QueryTally& tally() const { return tally_; }

 private:
  // Queues the work that the study needs, and fills in `response`.
  absl::Status Respond(const v1::GetBestRequest& request, const CachedAnswer& answer,
                       v1::GetBestResponse& response);
  absl::Status AddBinaries(const v1::GetBestRequest& request, v1::GetBestResponse& response);
  absl::Status RecordReport(const v1::TimingReport& report, v1::ReportReceipt& receipt);

  AnswerCache answers_;
  Binaries& binaries_;
  ResultStore& results_;
  Scheduler& scheduler_;
  RecentClients& clients_;
  QueryTally tally_;
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_QUERIES_H_
