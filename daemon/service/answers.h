#ifndef HONE_DAEMON_SERVICE_ANSWERS_H_
#define HONE_DAEMON_SERVICE_ANSWERS_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daemon/scheduler/demand.h"
#include "daemon/service/lru_cache.h"
#include "daemon/service/resolver.h"
#include "daemon/store/results.h"
#include "daemon/tuning/profile.h"

namespace hone {

// A study's answer, ready to send.
struct ReadyAnswer {
  // Adds the answer to `response`. It goes in as bytes, which only a client will see as fields.
  void WriteTo(v1::GetBestResponse& response) const;

  Demand demand;
  uint64_t revision = 0;
  v1::Provenance provenance = v1::PROVENANCE_UNSPECIFIED;
  std::optional<int64_t> trial_id;
  std::optional<absl::Duration> winner_time;  // Of a TUNED answer.
  absl::Duration run_time;                    // As measured, or else a guess.
  Cost cost;

  // A GetBestResponse in two parts, which Protobuf merges. The first is the workload, the device
  // and the source, and is shared between the answers that have them in common.
  std::shared_ptr<const std::string> common_bytes;
  std::string own_bytes;

  // It holds until one of these changes.
  Changes::Moment moment = 0;
  std::vector<Changes::Topic> topics;
};

// Keeps the answers that have been asked for, so that asking again reads no database and builds no
// message. Safe from any thread.
class Answers {
 public:
  // The references must outlive it.
  Answers(Resolver resolver, ResultStore& results) : resolver_(resolver), results_(results) {}

  absl::StatusOr<std::shared_ptr<const ReadyAnswer>> Get(const v1::StudySelector& selector);
  // Null unless it is in memory and up to date.
  std::shared_ptr<const ReadyAnswer> FindReady(const v1::StudySelector& selector);

 private:
  absl::StatusOr<std::shared_ptr<const ReadyAnswer>> Prepare(const v1::StudySelector& selector);

  const Resolver resolver_;
  ResultStore& results_;
  LruCache<ReadyAnswer> ready_{64 << 20};
  LruCache<std::string> common_{16 << 20};
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_ANSWERS_H_
