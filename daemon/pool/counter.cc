#include "daemon/pool/counter.h"

#include <unistd.h>

#include "absl/strings/str_join.h"
#include "daemon/status/status.h"
#include "daemon/workload/counts.h"
#include "daemon/workload/describe.h"
#include "daemon/workload/element.h"

namespace hone {
namespace {

constexpr size_t kCounterUploadBytes = 8 << 20;
// The counter keeps to its budget by itself. This is for its build, a busy machine and a hang.
constexpr absl::Duration kCounterGrace = absl::Seconds(10);
constexpr int kBudgetsInTimeout = 10;
// Work-items whose shares of the data differ by less do the same things.
constexpr double kSameLoad = 1.5;

// Oclgrind takes its settings from the environment, so the user's own must not reach it. It lists
// only two of a launch's work-groups when "quick", and the counter chooses its own anyway.
std::vector<std::string> CounterEnvironment(std::vector<std::string> environment) {
  std::erase_if(environment, [](const std::string& each) { return each.starts_with("OCLGRIND_"); });
  environment.insert(environment.end(), {"OCLGRIND_QUICK=1", "OCLGRIND_MAX_ERRORS=0"});
  return environment;
}

RaceOutcome Unchecked(v1::RaceCheckResult result, absl::string_view reason,
                      RaceOutcome outcome = {}) {
  outcome.check.set_result(result);
  outcome.check.set_reason(std::string(reason));
  return outcome;
}

RaceOutcome Convicted(const worker::Reply& reply, const std::string& where) {
  RaceOutcome outcome;
  outcome.status = reply.status();
  outcome.detail =
      absl::StrCat(reply.detail(), "\nThe race check found this in Oclgrind", where, ".");
  return outcome;
}

bool IsFault(const worker::Reply& reply) {
  return reply.status() == v1::TRIAL_STATUS_DATA_RACE ||
         reply.status() == v1::TRIAL_STATUS_OUT_OF_BOUNDS;
}

bool IsBanded(const std::vector<RepeatedPlan>& parts) {
  return parts.size() > 1 || parts[0].times > 1;
}

bool HasFiles(const Study& study) {
  return std::ranges::any_of(study.workload().buffers,
                             [](const BufferSpec& spec) { return spec.file.has_value(); });
}

// The buffers' elements for each work-item of the first launch.
double ElementsPerItem(const v1::Plan& plan) {
  double elements = 0;
  for (const v1::Buffer& buffer : plan.buffers())
    elements += static_cast<double>(ElementCount(buffer));
  for (const int64_t extent : plan.launches(0).global_size())
    elements /= static_cast<double>(extent);
  return elements;
}

}  // namespace

absl::Status Counter::Installed() const {
  if (access(settings_.counter_program.c_str(), X_OK) == 0) return absl::OkStatus();
  return absl::UnimplementedError(
      "hone-counter, which needs Oclgrind, is not installed beside honed");
}

absl::StatusOr<worker::Reply> Counter::Converse(const SizedPlan& sized,
                                                worker::Simulate simulate) const {
  Worker process({settings_.counter_program, CounterEnvironment(settings_.environment),
                  settings_.memory_cap_bytes},
                 sized.device);
  HONE_RETURN_IF_ERROR(At("hone-counter does not start", process.Start(stop_)));
  CallLimits limits{
      .activity = "Oclgrind",
      .timeout = kCounterGrace + kBudgetsInTimeout * absl::Nanoseconds(simulate.budget_ns()),
      .stop = stop_};
  worker::Request request;
  const auto call = [&]() -> absl::StatusOr<worker::Reply> {
    HONE_ASSIGN_OR_RETURN(worker::Reply reply, process.Call(request, limits));
    if (process.running()) return reply;
    // The way out that a worker's message ends with does not apply here.
    return absl::AbortedError(FirstLine(reply.detail().substr(0, reply.detail().find("; --"))));
  };
  request.mutable_allocate()->mutable_buffers()->Assign(sized.buffers.begin(), sized.buffers.end());
  request.mutable_allocate()->mutable_sizes()->insert(sized.sizes.begin(), sized.sizes.end());
  HONE_RETURN_IF_ERROR(call().status());
  for (int k = 0; k < std::ssize(sized.buffers); ++k) {
    const std::optional<Data>& file = study_.workload().buffers[k].file;
    if (!file) continue;
    limits.buffer_bytes += std::ssize(file->array.bytes);
    for (size_t offset = 0; offset < file->array.bytes.size(); offset += kCounterUploadBytes) {
      request.mutable_upload()->set_buffer(k);
      request.mutable_upload()->set_offset(static_cast<int64_t>(offset));
      request.mutable_upload()->set_data(file->array.bytes.substr(offset, kCounterUploadBytes));
      HONE_RETURN_IF_ERROR(call().status());
    }
  }
  *request.mutable_simulate() = std::move(simulate);
  return call();
}

absl::StatusOr<worker::Reply> Counter::Run(const SizedPlan& sized, bool check, bool sample,
                                           absl::Duration budget) const {
  worker::Simulate simulate;
  *simulate.mutable_plan() = sized.plan;
  simulate.set_seed(seed_);
  simulate.set_check(check);
  simulate.set_sample(sample);
  simulate.set_budget_ns(absl::ToInt64Nanoseconds(budget));
  return Converse(sized, std::move(simulate));
}

absl::StatusOr<v1::ExecutionStats> Counter::Count(const SizedPlan& sized,
                                                  absl::Duration budget) const {
  HONE_RETURN_IF_ERROR(Installed());
  const absl::StatusOr<worker::Reply> reply = Run(sized, /*check=*/false, /*sample=*/true, budget);
  if (absl::IsCancelled(reply.status())) return reply.status();
  if (!reply.ok()) return absl::UnimplementedError(reply.status().message());
  if (reply->simulated().finished()) return reply->simulated().stats();
  return absl::UnimplementedError("even one work-group takes Oclgrind too long; try smaller sizes");
}

// A kernel may rely on its sizes in ways that its constraints do not state. Where the study's own
// sizes take too long to tell, a race is taken to be real, but not a stray access.
absl::StatusOr<bool> Counter::Confirms(const Candidate& candidate, v1::TrialStatus fault,
                                       absl::Duration budget) const {
  HONE_ASSIGN_OR_RETURN(const SizedPlan full, AtStudySizes(study_, candidate));
  const absl::StatusOr<worker::Reply> reply = Run(full, /*check=*/true, /*sample=*/true, budget);
  if (absl::IsCancelled(reply.status())) return reply.status();
  if (reply.ok() && reply->simulated().finished()) return false;
  return fault == v1::TRIAL_STATUS_DATA_RACE || (reply.ok() && IsFault(*reply));
}

// Shrinking hides a loop's later rounds where the grid does not shrink too, and the edges of bands.
// Only the first launch runs, since later ones would read what skipped work-groups never wrote.
absl::StatusOr<RaceOutcome> Counter::CheckWhatShrinkingHides(const Candidate& candidate,
                                                             const SizedPlan& small,
                                                             RaceOutcome passed,
                                                             absl::Duration budget) const {
  HONE_ASSIGN_OR_RETURN(std::vector<RepeatedPlan> parts, InBands(study_, candidate));
  const bool hides = IsBanded(parts) ? !HasFiles(study_)
                                     : ElementsPerItem(parts[0].sized.plan) >
                                           kSameLoad * ElementsPerItem(small.plan);
  if (!hides) return passed;
  for (RepeatedPlan& part : parts) {
    auto& launches = *part.sized.plan.mutable_launches();
    launches.erase(launches.begin() + 1, launches.end());
    const absl::StatusOr<worker::Reply> reply =
        Run(part.sized, /*check=*/true, /*sample=*/true, budget / parts.size());
    if (absl::IsCancelled(reply.status())) return reply.status();
    if (reply.ok() && IsFault(*reply)) {
      return Convicted(*reply,
                       IsBanded(parts) ? ", in one of its bands" : ", at the study's sizes");
    }
  }
  return passed;
}

absl::StatusOr<v1::ExecutionStats> Counter::CountInBands(const Candidate& candidate) const {
  HONE_ASSIGN_OR_RETURN(const std::vector<RepeatedPlan> parts, InBands(study_, candidate));
  if (!IsBanded(parts)) return Count(parts[0].sized);
  if (HasFiles(study_)) {
    return absl::UnimplementedError(
        "bands of data from files are not counted; profile the `time` objective instead");
  }
  v1::ExecutionStats total;
  for (const RepeatedPlan& part : parts) {
    HONE_ASSIGN_OR_RETURN(const v1::ExecutionStats counts, Count(part.sized));
    for (int band = 0; band < part.times; ++band) AddCounts(counts, total);
  }
  return total;
}

absl::StatusOr<RaceOutcome> Counter::CheckRaces(const Candidate& candidate,
                                                absl::Duration budget) const {
  if (!settings_.checks_races) {
    return Unchecked(v1::RACE_CHECK_RESULT_SKIPPED, "it is turned off, by honed --race-check");
  }
  if (const absl::Status installed = Installed(); !installed.ok()) {
    return Unchecked(v1::RACE_CHECK_RESULT_SKIPPED, installed.message());
  }
  HONE_ASSIGN_OR_RETURN(const SizedPlan small, Miniature(study_, candidate));
  const absl::StatusOr<worker::Reply> reply = Run(small, /*check=*/true, /*sample=*/false, budget);
  if (absl::IsCancelled(reply.status())) return reply.status();
  if (!reply.ok()) {
    // A counter that did not start, or was killed, may do better another time.
    return Unchecked(absl::IsUnimplemented(reply.status()) ? v1::RACE_CHECK_RESULT_INCONCLUSIVE
                                                           : v1::RACE_CHECK_RESULT_SKIPPED,
                     reply.status().message());
  }
  RaceOutcome outcome;
  outcome.check.mutable_sizes()->insert(small.sizes.begin(), small.sizes.end());
  outcome.check.set_workgroup_count(reply->simulated().stats().workgroups_executed());
  if (reply->simulated().finished()) {
    outcome.check.set_result(v1::RACE_CHECK_RESULT_PASSED);
    return CheckWhatShrinkingHides(candidate, small, outcome, budget / 4);
  }
  if (reply->status() == v1::TRIAL_STATUS_OK) {
    return Unchecked(v1::RACE_CHECK_RESULT_INCONCLUSIVE,
                     absl::StrCat("its ", absl::FormatDuration(budget), " ran out after ",
                                  outcome.check.workgroup_count(), " work-groups without a fault"),
                     outcome);
  }
  const std::string sizes = absl::StrJoin(small.sizes, " ", absl::PairFormatter("="));
  if (small.sizes != study_.sizes() ||
      small.device.compute_units() != study_.device().compute_units()) {
    HONE_ASSIGN_OR_RETURN(const bool confirmed, Confirms(candidate, reply->status(), budget / 2));
    if (!confirmed) {
      return Unchecked(v1::RACE_CHECK_RESULT_INCONCLUSIVE,
                       absl::StrCat("a fault at ", sizes,
                                    " did not show at the study's sizes: ", reply->detail()),
                       outcome);
    }
  }
  return Convicted(*reply, sizes.empty() ? "" : ", at " + sizes);
}

absl::StatusOr<bool> Counter::Acquits(const Candidate& candidate, absl::Duration budget) const {
  if (!Installed().ok()) return false;
  HONE_ASSIGN_OR_RETURN(const SizedPlan full, AtStudySizes(study_, candidate));
  const absl::StatusOr<worker::Reply> reply = Run(full, /*check=*/true, /*sample=*/false, budget);
  if (absl::IsCancelled(reply.status())) return reply.status();
  return reply.ok() && reply->simulated().finished();
}

}  // namespace hone
