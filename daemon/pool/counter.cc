#include "daemon/pool/counter.h"

#include <unistd.h>

#include "absl/strings/str_join.h"
#include "daemon/status/status.h"
#include "daemon/workload/counts.h"
#include "daemon/workload/describe.h"

namespace hone {
namespace {

constexpr size_t kCounterUploadBytes = 8 << 20;
// The counter keeps to its budget by itself. This is for its build, a busy machine and a hang.
constexpr absl::Duration kCounterGrace = absl::Seconds(10);
constexpr int kBudgetsInTimeout = 10;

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

// A kernel may rely on its sizes in ways that its constraints do not state.
absl::StatusOr<bool> Counter::IsClearAtStudySizes(const Candidate& candidate,
                                                  absl::Duration budget) const {
  HONE_ASSIGN_OR_RETURN(const SizedPlan full, AtStudySizes(study_, candidate));
  const absl::StatusOr<worker::Reply> reply = Run(full, /*check=*/true, /*sample=*/true, budget);
  if (absl::IsCancelled(reply.status())) return reply.status();
  return reply.ok() && reply->simulated().finished();
}

absl::StatusOr<v1::ExecutionStats> Counter::CountInBands(const Candidate& candidate) const {
  HONE_ASSIGN_OR_RETURN(const std::vector<RepeatedPlan> parts, InBands(study_, candidate));
  if (parts.size() == 1 && parts[0].times == 1) return Count(parts[0].sized);
  if (std::ranges::any_of(study_.workload().buffers,
                          [](const BufferSpec& spec) { return spec.file.has_value(); })) {
    return absl::UnimplementedError(
        "bands of data from files are not counted; profile the `time` objective instead");
  }
  v1::ExecutionStats total;
  for (const RepeatedPlan& part : parts) {
    HONE_ASSIGN_OR_RETURN(const v1::ExecutionStats counts, Count(part.sized));
    AddCounts(counts, total, part.times);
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
    return outcome;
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
    HONE_ASSIGN_OR_RETURN(const bool clear, IsClearAtStudySizes(candidate, budget / 2));
    if (clear) {
      return Unchecked(v1::RACE_CHECK_RESULT_INCONCLUSIVE,
                       absl::StrCat("a fault at ", sizes,
                                    " did not show at the study's sizes: ", reply->detail()),
                       outcome);
    }
  }
  outcome.status = reply->status();
  outcome.detail = absl::StrCat(reply->detail(), "\nThe race check found this in Oclgrind",
                                sizes.empty() ? "" : ", at ", sizes,
                                "; the outputs on the device were right, this time.");
  return outcome;
}

}  // namespace hone
