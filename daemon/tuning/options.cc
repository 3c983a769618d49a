#include "daemon/tuning/options.h"

#include <google/protobuf/util/message_differencer.h>

#include <cmath>
#include <random>

#include "core/base/durations.h"
#include "core/base/status.h"

namespace hone {
namespace {

constexpr absl::Duration kLongest = absl::Hours(24 * 365);
constexpr int kMostLeastSamples = 10'000;

absl::StatusOr<absl::Duration> Positive(const char* name, const google::protobuf::Duration& given) {
  const absl::Duration duration = FromProto(given);
  if (duration > absl::ZeroDuration() && duration <= kLongest) return duration;
  return Invalid("the ", name, " must be more than 0 and at most a year");
}

absl::Status CheckHistory(const v1::TuneOptions& options) {
  constexpr int kMostStudies = 8;
  constexpr size_t kMostBytes = 1 << 20;
  if (options.history_size() > kMostStudies || options.ByteSizeLong() > kMostBytes) {
    return Invalid("the history may hold at most ", kMostStudies, " studies and 1 MiB");
  }
  for (const v1::PastStudy& study : options.history()) {
    if (options.search() != v1::SEARCH_METHOD_UNSPECIFIED &&
        options.search() != v1::SEARCH_METHOD_MODEL) {
      return Invalid("only the model search uses history");
    }
    for (const v1::PastTrial& trial : study.trials()) {
      if (!trial.has_seconds() || (std::isfinite(trial.seconds()) && trial.seconds() > 0)) continue;
      return Invalid(study.name(), ": a time in the history must be positive and finite");
    }
  }
  return absl::OkStatus();
}

}  // namespace

bool v1::operator==(const v1::PastStudy& a, const v1::PastStudy& b) {
  return google::protobuf::util::MessageDifferencer::Equals(a, b);
}

absl::StatusOr<JobOptions> ToJobOptions(const v1::TuneOptions& options) {
  JobOptions job;
  if (options.has_trial_limit()) {
    if (options.trial_limit() < 0) return Invalid("the trial limit must not be negative");
    job.trial_limit = options.trial_limit();
    job.budget = absl::InfiniteDuration();
  }
  if (options.has_budget()) {
    HONE_ASSIGN_OR_RETURN(job.budget, Positive("budget", options.budget()));
  }
  if (options.has_timeout()) {
    HONE_ASSIGN_OR_RETURN(job.timeout, Positive("timeout", options.timeout()));
  }
  if (!v1::SearchMethod_IsValid(options.search())) return Invalid("unknown search method");
  if (options.search() == v1::SEARCH_METHOD_RANDOM) job.search = SearchMethod::kRandom;
  if (options.search() == v1::SEARCH_METHOD_EXHAUSTIVE) job.search = SearchMethod::kExhaustive;
  job.seed = options.has_seed() ? options.seed() : std::random_device()();
  job.early_stop = !options.no_early_stop();
  job.retry_failed = options.retry_failed();
  job.caller_id = options.caller_id();
  job.least_sample_count = options.least_sample_count();
  job.time_rejected = options.time_rejected();
  if (job.least_sample_count < 0 || job.least_sample_count > kMostLeastSamples) {
    return Invalid("the least sample count must be from 0 to ", kMostLeastSamples);
  }
  HONE_RETURN_IF_ERROR(CheckHistory(options));
  job.history.assign(options.history().begin(), options.history().end());
  return job;
}

v1::TuneOptions Describe(const JobOptions& options) {
  v1::TuneOptions message;
  if (options.budget != absl::InfiniteDuration())
    *message.mutable_budget() = ToProto(options.budget);
  if (options.trial_limit != JobOptions().trial_limit) message.set_trial_limit(options.trial_limit);
  *message.mutable_timeout() = ToProto(options.timeout);
  message.set_seed(options.seed);
  message.set_search(v1::SEARCH_METHOD_MODEL);
  if (options.search == SearchMethod::kRandom) message.set_search(v1::SEARCH_METHOD_RANDOM);
  if (options.search == SearchMethod::kExhaustive) message.set_search(v1::SEARCH_METHOD_EXHAUSTIVE);
  message.set_no_early_stop(!options.early_stop);
  message.set_retry_failed(options.retry_failed);
  message.set_caller_id(options.caller_id);
  message.set_least_sample_count(options.least_sample_count);
  message.set_time_rejected(options.time_rejected);
  message.mutable_history()->Assign(options.history.begin(), options.history.end());
  return message;
}

}  // namespace hone
