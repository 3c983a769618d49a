#include "daemon/fleet/wire.h"

#include <algorithm>
#include <random>

#include "absl/strings/ascii.h"
#include "core/base/digest.h"
#include "core/base/durations.h"
#include "core/base/workload_limits.h"
#include "daemon/store/released_score.h"

namespace hone::fleet {
namespace {

constexpr uint32_t kClaimVersion = 1;
constexpr uint32_t kReportVersion = 2;
constexpr uint32_t kReleasedReportVersion = 1;
constexpr double kLeastScore = 1e-12;
constexpr double kMostScore = 1e12;
constexpr double kLeastSeconds = 1e-9;
constexpr double kMostSeconds = 366 * 86400;
constexpr size_t kDigestLength = 32;
// No workload has more parameters or sizes. Without a limit, thousands of empty ones would fit in a
// message, and take far more room once parsed.
constexpr int kMostWireParams = kMaxParameters + 1;  // With the count of bands.
constexpr int kMostWireSizes = kMaxItems;

// Each is false for NaN.
bool IsScore(double score) { return score >= kLeastScore && score <= kMostScore; }
bool IsTime(double seconds) { return seconds >= kLeastSeconds && seconds <= kMostSeconds; }

bool IsValid(const wire::Candidate& candidate) {
  const auto out_of_order = [](const wire::Param& a, const wire::Param& b) {
    return a.name() >= b.name();
  };
  return IsDigest(candidate.strategy_key()) && candidate.params_size() <= kMostWireParams &&
         std::ranges::adjacent_find(candidate.params(), out_of_order) == candidate.params().end();
}

bool IsValid(const wire::Result& result) {
  if (!IsValid(result.candidate()) || !v1::TrialStatus_IsValid(result.status()) ||
      result.status() == v1::TRIAL_STATUS_UNSPECIFIED) {
    return false;
  }
  if (result.has_score()) return result.status() == v1::TRIAL_STATUS_OK && IsScore(result.score());
  return result.status() != v1::TRIAL_STATUS_TIMED_OUT || IsTime(result.timeout_seconds());
}

bool IsValid(const wire::Winner& winner) {
  return IsValid(winner.candidate()) && IsScore(winner.score()) && IsDigest(winner.workload_id()) &&
         winner.sizes_size() <= kMostWireSizes &&
         std::ranges::all_of(winner.sizes(),
                             [](const wire::Size& size) { return size.value() >= 0; });
}

wire::Candidate MakeCandidate(const std::string& strategy, const std::string& strategy_key,
                              const Params& params) {
  wire::Candidate candidate;
  candidate.set_strategy(strategy);
  candidate.set_strategy_key(strategy_key);
  for (const auto& [name, value] : params) {
    wire::Param& param = *candidate.add_params();
    param.set_name(name);
    param.set_value(value);
  }
  return candidate;
}

void Fill(const StoredTrial& stored, wire::Result& result) {
  result.set_status(stored.trial.status());
  if (stored.median_score) result.set_score(*stored.median_score);
  if (result.status() == v1::TRIAL_STATUS_TIMED_OUT) {
    result.set_timeout_seconds(absl::ToDoubleSeconds(stored.timeout));
  }
}

void Fill(const UnsentReport& unsent, wire::Winner& winner) {
  winner.set_score(*unsent.trial.median_score);
  if (unsent.promotion->grounds == Grounds::kOngoingSearch)
    winner.set_progress(wire::PROGRESS_ONGOING);
  if (unsent.promotion->grounds == Grounds::kCompleteSearch)
    winner.set_progress(wire::PROGRESS_COMPLETE);
  winner.set_workload_id(unsent.promotion->workload_id);
  winner.set_device_name(unsent.study.device.name());
  winner.set_objective(unsent.study.objective);
  for (const auto& [name, value] : unsent.study.sizes) {
    wire::Size& size = *winner.add_sizes();
    size.set_name(name);
    size.set_value(value);
  }
}

template <typename Message>
bool Parse(const std::string& body, Message& message, uint32_t newest_version) {
  return std::ssize(body) <= kMostMessageBytes && message.ParseFromString(body) &&
         message.version() >= 1 && message.version() <= newest_version;
}

}  // namespace

std::string RandomName() {
  std::random_device random;
  return absl::StrCat(absl::Hex(random(), absl::kZeroPad8), absl::Hex(random(), absl::kZeroPad8));
}

bool IsDigest(const std::string& text) {
  return text.size() == kDigestLength && std::ranges::all_of(text, absl::ascii_isxdigit);
}

std::string WinnerKey(const std::string& workload_name, const std::string& study_key) {
  return absl::StrCat(Digest(workload_name), ".", study_key);
}

std::string LastToken(const std::string& subject) { return subject.substr(subject.rfind('.') + 1); }

std::optional<OutgoingReport> MakeReport(const UnsentReport& unsent) {
  const auto& [study, stored, promotion] = unsent;
  if (IsRemoteFailure(stored)) return std::nullopt;
  const wire::Candidate candidate =
      MakeCandidate(stored.trial.strategy(), stored.strategy_key, stored.params());
  Digester id;
  id.Add(study.key, DigestOf(candidate));
  wire::Report report;
  report.set_version(kReportVersion);
  if (promotion) {
    if (promotion->grounds == Grounds::kForeignSearch || !stored.median_score) return std::nullopt;
    *report.mutable_winner()->mutable_candidate() = candidate;
    Fill(unsent, *report.mutable_winner());
    id.Add(promotion->order, promotion->workload_id, report.winner().progress());
  } else {
    *report.mutable_result()->mutable_candidate() = candidate;
    Fill(stored, *report.mutable_result());
    id.Add(absl::ToUnixMicros(FromProto(stored.trial.end_time())), stored.trial.status());
  }
  if (report.ByteSizeLong() > kMostMessageBytes) return std::nullopt;
  return OutgoingReport{id.Finish(), report.SerializeAsString()};
}

std::optional<wire::Report> ParseReport(const std::string& body) {
  wire::Report report;
  if (!Parse(body, report, kReportVersion)) return std::nullopt;
  if (report.has_result() ? IsValid(report.result()) : IsValid(report.winner())) return report;
  return std::nullopt;
}

std::optional<double> ScoreOf(const wire::Report& report, v1::Objective objective) {
  if (report.has_result() && !report.result().has_score()) return std::nullopt;
  const double score = report.has_result() ? report.result().score() : report.winner().score();
  return report.version() == kReleasedReportVersion ? FromReleasedScore(objective, score) : score;
}

std::optional<wire::Claim> ParseClaim(const std::string& body) {
  wire::Claim claim;
  if (!Parse(body, claim, kClaimVersion) ||
      (claim.has_candidate() && !IsValid(claim.candidate()))) {
    return std::nullopt;
  }
  return claim;
}

std::string WriteClaim(const std::string& node, const std::optional<wire::Candidate>& candidate) {
  wire::Claim claim;
  claim.set_version(kClaimVersion);
  claim.set_node(node);
  if (candidate) *claim.mutable_candidate() = *candidate;
  // The claim's key alone still keeps other nodes away from the candidate.
  if (claim.ByteSizeLong() > kMostMessageBytes) claim.clear_candidate();
  return claim.SerializeAsString();
}

wire::Candidate ToWire(const Study& study, const Candidate& candidate) {
  const Strategy& strategy = study.StrategyOf(candidate);
  return MakeCandidate(strategy.name, strategy.key, study.ParamsOf(candidate));
}

Params ParamsOf(const wire::Candidate& candidate) {
  Params params;
  for (const wire::Param& param : candidate.params()) params[param.name()] = param.value();
  return params;
}

std::string DigestOf(const wire::Candidate& candidate) {
  Digester digester;
  digester.Add(candidate.strategy_key());
  for (const wire::Param& param : candidate.params()) digester.Add(param.name(), param.value());
  return digester.Finish();
}

}  // namespace hone::fleet
