#ifndef HONE_DAEMON_SERVICE_ANSWER_CACHE_H_
#define HONE_DAEMON_SERVICE_ANSWER_CACHE_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "daemon/scheduler/study_needs.h"
#include "daemon/service/catalog.h"
#include "daemon/store/results.h"
#include "daemon/tuning/profile.h"

namespace hone {

// A study's answer, serialized and ready to send.
struct CachedAnswer {
  // Adds the answer to `response` as unknown fields, which only the client will parse.
  void WriteTo(v1::GetBestResponse& response) const;

  StudyNeeds needs;
  uint64_t revision = 0;
  v1::Provenance provenance = v1::PROVENANCE_UNSPECIFIED;
  std::optional<int64_t> trial_id;
  absl::Duration run_time;  // Measured, or else estimated.
  Cost cost;
  int plan_version = 0;       // The highest of its plans.
  bool has_binaries = false;  // Whether one of its plans needs one.

  // A GetBestResponse in two parts, which Protobuf merges. The first is the workload, the device
  // and the source, and is shared between the answers that have them in common.
  std::shared_ptr<const std::string> common_bytes;
  std::string own_bytes;

  // The answer was read at `moment`, and is valid until one of `topics` changes.
  Changes::Moment moment = 0;
  std::vector<Changes::Topic> topics;
};

// Keeps the answers that have been asked for, so that asking again reads no database and builds no
// message. Safe from any thread.
class AnswerCache {
 public:
  // The references must outlive this object.
  AnswerCache(Catalog& catalog, ResultStore& results) : catalog_(catalog), results_(results) {}

  // Returns null unless the answer is in memory and up to date.
  std::shared_ptr<const CachedAnswer> Find(const v1::StudySelector& selector);
  // Reads the answer from the database if Find() does not have it.
  absl::StatusOr<std::shared_ptr<const CachedAnswer>> Get(const v1::StudySelector& selector);
  // Gives the reference in place of an answer whose plan the client cannot run, or else fails.
  absl::Status WriteReference(const v1::GetBestRequest& request, v1::GetBestResponse& response);

 private:
  Catalog& catalog_;
  ResultStore& results_;
  LruCache<CachedAnswer> answers_{64 << 20};
  LruCache<std::string> common_{16 << 20};
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_ANSWER_CACHE_H_
