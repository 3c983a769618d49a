#ifndef HONE_DAEMON_SERVICE_QUERIES_H_
#define HONE_DAEMON_SERVICE_QUERIES_H_

#include <functional>

#include "daemon/pool/tenants.h"
#include "daemon/scheduler/scheduler.h"
#include "daemon/service/answers.h"
#include "daemon/service/query_tally.h"

namespace hone {

// The calls that running applications make, apart from gRPC. None waits for a device. Safe from
// any thread.
class Queries {
 public:
  // The references must outlive it.
  Queries(Resolver resolver, ResultStore& results, Scheduler& scheduler, Clients& clients)
      : answers_(resolver, results), results_(results), scheduler_(scheduler), clients_(clients) {}

  absl::Status GetBest(const v1::GetBestRequest& request, v1::GetBestResponse& response);
  // The same if that needs no database, nor anything else that could wait. Says whether it
  // answered.
  bool GetBestAtOnce(const v1::GetBestRequest& request, v1::GetBestResponse& response);
  // Runs until `caller_left`, or until there is no answer.
  absl::Status WatchBest(const v1::GetBestRequest& request,
                         const std::function<void(const v1::GetBestResponse&)>& write,
                         const std::function<bool()>& caller_left);
  // Another host's process ids mean nothing here.
  absl::StatusOr<v1::ReportTimingsResponse> ReportTimings(const v1::ReportTimingsRequest& request,
                                                          bool from_this_host);

  const QueryTally& tally() const { return tally_; }

 private:
  absl::Status Reply(const v1::GetBestRequest& request, const ReadyAnswer& answer,
                     v1::GetBestResponse& response);
  absl::Status Take(const v1::TimingReport& report, v1::ReportReceipt& receipt);

  Answers answers_;
  ResultStore& results_;
  Scheduler& scheduler_;
  Clients& clients_;
  QueryTally tally_;
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_QUERIES_H_
