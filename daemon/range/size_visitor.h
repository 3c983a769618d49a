#ifndef HONE_DAEMON_RANGE_SIZE_VISITOR_H_
#define HONE_DAEMON_RANGE_SIZE_VISITOR_H_

#include <functional>
#include <memory>
#include <optional>

#include "absl/cleanup/cleanup.h"
#include "daemon/range/member_builds.h"
#include "daemon/tuning/trial_recorder.h"

namespace hone {

// A range's device at one set of sizes, with the inputs loaded. Columns are run here. Every run is
// checked, and a failure is stored as a failed trial of this study, but a timing is not stored as a
// trial. Not thread-safe.
class SizeVisit {
 public:
  const Study& study() const { return *study_; }

  bool CanPlan(int column) const { return CandidateOf(column).has_value(); }

  // Checks the column once, and gives the outcome. Gives nothing if the machine kept it from
  // running.
  absl::StatusOr<std::optional<Outcome>> Check(int column);
  // Checks and times the column, and records the cell. `row` must have this visit's sizes.
  absl::Status Measure(int row, int column);

  // Gives the column a trial here and verifies it, as VerifyMember() does. Says whether it passed.
  // `race_check`, if given, is one that it has just taken at these sizes without a fault.
  absl::StatusOr<bool> Verify(int column, const std::optional<v1::RaceCheck>& race_check = {});

 private:
  friend class SizeVisitor;

  SizeVisit(RangeRecord& record, MemberBuilds& builds, absl::Status& last_failure)
      : record_(record), builds_(builds), last_failure_(last_failure) {}

  std::optional<Candidate> CandidateOf(int column) const;
  absl::Status NoteFailure(int column, const Candidate& candidate, const Outcome& failure);
  // Without a reference, a wrong output is the candidate's fault only if the others confirm the
  // output that it differs from. Gives an error if they do not.
  absl::Status SettleVotes();

  RangeRecord& record_;
  MemberBuilds& builds_;
  absl::Status& last_failure_;
  std::shared_ptr<const Study> study_;
  std::unique_ptr<JobDevice> device_;
  std::optional<TrialRecorder> recorder_;
  std::vector<Candidate> passed_;
  bool has_dissent_ = false;
};

// Takes a range's job from one set of sizes to the next. Not thread-safe.
class SizeVisitor {
 public:
  // The references must outlive this object. It leaves out sizes whose visit is expected to take
  // longer than `longest_visit`.
  SizeVisitor(RangeRecord& record, JobDevice& device, ResultStore& store, JobTag job,
              const JobOptions& options, absl::Duration longest_visit)
      : record_(record),
        device_(device),
        store_(store),
        job_(job),
        options_(options),
        longest_visit_(longest_visit) {}

  MemberBuilds& builds() { return builds_; }
  // Replaces the longest visit for as long as the result lives.
  [[nodiscard]] auto LimitVisits(absl::Duration longest) {
    return absl::Cleanup(
        [this, usual = std::exchange(longest_visit_, longest)] { longest_visit_ = usual; });
  }

  absl::StatusOr<std::shared_ptr<const Study>> StudyAt(const SizeValues& sizes, Listing listing,
                                                       const std::string& dataset = "") const;

  // Waits for the builds of `columns`, loads inputs, and calls `work`. Gives false without calling
  // it if the sizes are left out, or the device cannot hold them, or the reference fails there.
  absl::StatusOr<bool> Visit(const SizeValues& sizes, const std::vector<int>& columns,
                             const std::function<absl::Status(SizeVisit&)>& work,
                             const std::string& dataset = "");

  // Whether the column may be served at these sizes already.
  absl::StatusOr<bool> IsServable(const SizeValues& sizes, int column) const;

  // Why the last sizes were given up or the last candidate failed, for a job that finds no member.
  const absl::Status& last_failure() const { return last_failure_; }

 private:
  RangeRecord& record_;
  JobDevice& device_;
  ResultStore& store_;
  const JobTag job_;
  JobOptions options_;
  absl::Duration longest_visit_;
  MemberBuilds builds_{record_, device_};
  absl::Status last_failure_;
  bool has_loaded_inputs_ = false;
  int failed_load_count_ = 0;
  // The visit that has taken the least time for a unit of work.
  struct {
    absl::Duration time;
    double amount = 0;
  } most_efficient_;
};

}  // namespace hone

#endif  // HONE_DAEMON_RANGE_SIZE_VISITOR_H_
