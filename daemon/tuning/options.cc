#include "daemon/tuning/options.h"

#include <random>

#include "daemon/status/status.h"
#include "daemon/workload/durations.h"

namespace hone {
namespace {

constexpr absl::Duration kLongest = absl::Hours(24 * 365);

absl::StatusOr<absl::Duration> Positive(const char* name, const google::protobuf::Duration& given) {
  const absl::Duration duration = FromProto(given);
  if (duration > absl::ZeroDuration() && duration <= kLongest) return duration;
  return Invalid("the ", name, " must be more than 0 and at most a year");
}

}  // namespace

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
  return message;
}

}  // namespace hone
