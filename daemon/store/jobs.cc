#include "daemon/store/jobs.h"

#include <utility>

#include "core/base/durations.h"
#include "daemon/store/query.h"

namespace hone {

void JobStore::Put(const v1::Job& job) {
  const std::scoped_lock lock(mutex_);
  unwritten_[job.id()] = job;
}

absl::Status JobStore::Flush() {
  const std::scoped_lock turn(flushing_);
  std::map<int64_t, v1::Job> batch;
  {
    const std::scoped_lock lock(mutex_);
    batch.swap(unwritten_);
  }
  if (batch.empty()) return absl::OkStatus();
  absl::Status status = database_.Write([&](SqlConnection& db) {
    for (const auto& [id, job] : batch) {
      std::optional<int64_t> end_us;
      if (job.has_end_time()) end_us = absl::ToUnixMicros(FromProto(job.end_time()));
      Execute(db, "REPLACE INTO jobs VALUES (?, ?, ?)", id, end_us, job);
      if (!end_us) continue;
      Execute(db,
              "DELETE FROM jobs WHERE end_us < "
              "(SELECT end_us FROM jobs ORDER BY end_us DESC LIMIT 1 OFFSET ?)",
              kEndedJobsKept - 1);
    }
  });
  if (status.ok()) return status;
  const std::scoped_lock lock(mutex_);
  unwritten_.merge(batch);
  while (std::ssize(unwritten_) > kEndedJobsKept) unwritten_.erase(unwritten_.begin());
  return status;
}

absl::StatusOr<int64_t> JobStore::LastId() {
  return database_.Read([&](SqlConnection& db) {
    return OneInteger(Query(db, "SELECT ifnull(max(id), 0) FROM jobs"));
  });
}

absl::StatusOr<std::vector<v1::Job>> JobStore::Unfinished() {
  return database_.Read([&](SqlConnection& db) {
    return All<v1::Job>(db, "SELECT job FROM jobs WHERE end_us IS NULL ORDER BY id");
  });
}

absl::StatusOr<std::vector<v1::Job>> JobStore::Ended(int limit) {
  return database_.Read([&](SqlConnection& db) {
    return All<v1::Job>(
        db, "SELECT job FROM jobs WHERE end_us NOT NULL ORDER BY end_us DESC, id DESC LIMIT ?",
        limit);
  });
}

absl::StatusOr<v1::Job> JobStore::Find(int64_t id) {
  return database_.Read([&](SqlConnection& db) {
    std::optional<v1::Job> job = First<v1::Job>(db, "SELECT job FROM jobs WHERE id = ?", id);
    if (!job) throw absl::NotFoundError(absl::StrCat("there is no job ", id));
    return *std::move(job);
  });
}

}  // namespace hone
