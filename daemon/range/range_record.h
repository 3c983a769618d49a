#ifndef HONE_DAEMON_RANGE_RANGE_RECORD_H_
#define HONE_DAEMON_RANGE_RANGE_RECORD_H_

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "core/range/range_search.h"
#include "core/range/size_range.h"
#include "daemon/store/ranges.h"

namespace hone {

// All that a job knows of its range: the search with its table, and the members that have been
// verified. It is read from the store and written back. Not thread-safe.
class RangeRecord {
 public:
  // `study` is any of the range's, and must outlive the record.
  RangeRecord(const Study& study, RangeStore store, int keep, uint64_t seed);
  RangeRecord(const RangeRecord&) = delete;
  RangeRecord& operator=(const RangeRecord&) = delete;

  // Leaves out the lightest rows, so that there is room for `new_row_count` more. With
  // `retry_failed`, it forgets the failures.
  absl::Status Load(size_t new_row_count, bool retry_failed);
  // Stores the timings.
  absl::Status Save();
  // Stores them, and serves `portfolio` with a newly trained selector. Each of its columns must
  // have been verified.
  absl::Status Publish(const std::vector<int>& portfolio);

  const Study& study() const { return study_; }
  RangeSearch& search() { return search_; }
  const TimingTable& table() const { return search_.table(); }
  const Spans& spans() const { return spans_; }
  // The columns that are served, in the selector's order.
  const std::vector<int>& portfolio() const { return portfolio_; }
  // The rows at which a client or a list wants an exact check.
  const std::set<int>& wanted_rows() const { return wanted_rows_; }

  // Widens the range to hold the row, and gives it that weight unless the table is full.
  void AddRow(const WeightedSizes& row, bool is_wanted);
  void Widen(const Spans& spans) { hone::Widen(spans_, spans); }
  // Keeps the row out of the rest of this job.
  void Skip(int row) { search_.SetRow(table().rows[row].sizes, 0); }
  // Gives nothing if the member is valid at no sizes, or the table is full.
  std::optional<int> AddColumn(const Member& member);

  // The value of each of the column's parameters at `sizes`, or nothing if it is not valid there.
  std::optional<Params> ParamsAt(int column, const SizeValues& sizes);
  std::optional<Candidate> CandidateIn(const Study& study, int column);
  // The column's checks so far.
  v1::Member& MemberAt(int column);
  bool IsVerified(int column) const {
    return members_.contains(column) && !members_.at(column).variants().empty();
  }

 private:
  const BoundMember* Bind(const Member& member);
  void LoadColumn(const v1::TimedMember& stored, const std::map<int, int>& rows, bool retry_failed);
  v1::RangeTimings Timings() const;

  const Study& study_;
  RangeStore store_;
  std::map<Member, std::optional<BoundMember>> bound_;
  RangeSearch search_;
  Spans spans_;
  std::vector<double> weights_;  // For each row, even one that is skipped.
  std::set<int> wanted_rows_;
  std::map<int, v1::Member> members_;  // By column.
  std::vector<int> portfolio_;
};

}  // namespace hone

#endif  // HONE_DAEMON_RANGE_RANGE_RECORD_H_
