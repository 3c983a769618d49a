#include "client/cli/result_text.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/cli/format.h"
#include "core/base/durations.h"
#include "core/workload/describe.h"

namespace hone::cli {
namespace {

std::string HistogramText(const v1::PerformanceProfile& profile) {
  constexpr std::array kBars = {"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const v1::Histogram& histogram = profile.histogram();
  const int tallest = std::ranges::max(histogram.counts());
  std::string bars;
  for (const int count : histogram.counts()) bars += kBars[(count * 8 + tallest - 1) / tallest];
  const absl::Duration end =
      FromProto(histogram.start()) + histogram.counts_size() * FromProto(histogram.bin_width());
  const bool has_outliers = FromProto(profile.max_time()) > end;
  return absl::StrCat(TimeText(histogram.start()), " ", bars, " ", TimeText(ToProto(end)),
                      has_outliers ? ", outliers up to " + TimeText(profile.max_time()) : "");
}

std::string EnergyRowText(const v1::EnergyProfile& energy) {
  std::string text = EnergyText(energy.median_joules()) + " a run";
  if (energy.has_median_lower_joules()) {
    absl::StrAppend(&text, " (95%: ", EnergyText(energy.median_lower_joules()), " to ",
                    EnergyText(energy.median_upper_joules()), ")");
  }
  return absl::StrCat(text, ", at ", Figure(energy.watts()), " W");
}

void AddProfile(const v1::PerformanceProfile& profile, std::vector<Row>& rows) {
  if (profile.has_energy()) rows.push_back({"energy", EnergyRowText(profile.energy())});
  std::string time = absl::StrCat(TimeText(profile.median_time()), ", the median of ",
                                  Count(profile.sample_count(), "sample"));
  if (profile.has_median_lower_time()) {
    absl::StrAppend(&time, " (95%: ", TimeText(profile.median_lower_time()), " to ",
                    TimeText(profile.median_upper_time()), ")");
  }
  rows.push_back({"time", time});
  if (profile.histogram().counts_size() > 1) rows.push_back({"", HistogramText(profile)});
  if (profile.throttled_sample_count() > 0) {
    rows.push_back({"", absl::StrCat("the device was throttled for power or heat in ",
                                     profile.throttled_sample_count(), " of them")});
  }
  if (profile.shared_sample_count() > 0) {
    rows.push_back(
        {"", absl::StrCat("another process was using the device in ", profile.shared_sample_count(),
                          " of them, and those cannot replace a winner")});
  }
  std::vector<std::string> rates;
  if (profile.has_gflops()) rates.push_back(Figure(profile.gflops()) + " GFLOP/s");
  if (profile.has_memory_bandwidth_gbps()) {
    rates.push_back(Figure(profile.memory_bandwidth_gbps()) + " GB/s");
  }
  if (!rates.empty()) rows.push_back({"rate", absl::StrJoin(rates, ", ")});
}

void AddEvidence(const v1::Best& best, std::vector<Row>& rows) {
  const v1::Evidence& evidence = best.evidence();
  std::string over_default = "unknown: the default candidate failed";
  if (best.is_default()) over_default = "none: no candidate tried so far beat the default";
  if (evidence.has_speedup_over_default()) {
    over_default = SpeedupText(evidence.speedup_over_default(), "the default");
  }
  rows.push_back({"speed-up", over_default});
  if (evidence.has_speedup_over_incumbent()) {
    rows.push_back({"", SpeedupText(evidence.speedup_over_incumbent(), "the previous winner")});
  }
  const char* label = "ties";
  for (const v1::Tie& tie : evidence.ties()) {
    rows.push_back({std::exchange(label, ""), CandidateText(tie.strategy(), tie.params())});
  }
  if (!evidence.ties().empty())
    rows.push_back({"", "(the rechecks and the race check below are the winner's alone)"});
}

std::string AccuracyText(const v1::Best& best) {
  const char* against = "the reference";
  if (best.reference() == v1::REFERENCE_KIND_DEFAULT_CANDIDATE) {
    against = "the first candidate that ran only (the manifest has no reference)";
  }
  if (best.reference() == v1::REFERENCE_KIND_NAMED_CANDIDATE) {
    against = "the candidate that --reference named";
  }
  if (best.reference() == v1::REFERENCE_KIND_EXPECTED) against = "the expected data";
  if (best.reference() == v1::REFERENCE_KIND_CALLER) against = "the caller's answer";
  if (!best.checked()) return absl::StrCat("not yet; it would be against ", against);
  if (best.accuracy().worst_error() == 0) return absl::StrCat("against ", against, ": exact");
  return absl::StrFormat("against %s: worst error %.3g, %.2g%% of the tolerance", against,
                         best.accuracy().worst_error(),
                         100 * best.accuracy().worst_error_over_tolerance());
}

void AddVerification(const v1::Best& best, std::vector<Row>& rows) {
  if (!best.has_verification()) {
    if (best.checked()) rows.push_back({"", "its rechecks and its race check are still to come"});
    return;
  }
  const v1::Verification& verification = best.verification();
  std::string data = "each on new inputs";
  if (verification.data_set_count() < verification.recheck_count())
    data = absl::StrCat("on ", verification.data_set_count(), " data sets");
  if (verification.data_set_count() <= 1) data = "but on one data set: its data is fixed";
  rows.push_back(
      {"", absl::StrCat("and ", Count(verification.recheck_count(), "more time"), ", ", data)});
  rows.push_back({"race check", RaceCheckText(verification.race_check())});
  if (verification.failed_at_other_sizes()) {
    rows.push_back({"", "it has a fault at other sizes, but none in any work-group at these"});
  }
}

std::vector<Row> BestRows(const v1::Best& best) {
  std::vector<Row> rows;
  const std::string candidate = CandidateText(best.strategy(), best.params());
  if (best.provenance() == v1::PROVENANCE_TUNED) {
    rows.push_back({"winner", candidate});
  } else if (best.provenance() == v1::PROVENANCE_PINNED) {
    rows.push_back({"pinned", candidate});
  } else if (best.provenance() == v1::PROVENANCE_UNSPECIFIED) {
    rows.push_back({absl::StrCat("trial ", best.trial_id()), candidate});
  } else if (best.provenance() == v1::PROVENANCE_SELECTED) {
    rows.push_back({"selected", candidate});
    if (best.checked_in_range())
      rows.push_back({"", "it has been checked in a range around these sizes"});
  } else if (best.provenance() == v1::PROVENANCE_NEIGHBOR) {
    rows.push_back({"neighbor", candidate});
    rows.push_back({"", "the winner at " + SizedName("", best.neighbor_sizes())});
  } else {
    rows.push_back({"default", candidate});
    rows.push_back({"", "this study has no winner yet; `hone tune` finds one now"});
  }
  if (best.has_profile()) AddProfile(best.profile(), rows);
  if (best.has_prepare_time()) {
    rows.push_back({"preparing", TimeText(best.prepare_time()) + ", once for each operation"});
  }
  if (best.has_live_profile()) {
    const v1::PerformanceProfile& live = best.live_profile();
    rows.push_back(
        {"live", absl::StrCat(TimeText(live.median_time()), ", the median of the last ",
                              Count(live.sample_count(), "run"), " that clients timed")});
    if (live.histogram().counts_size() > 1) rows.push_back({"", HistogramText(live)});
  }
  if (best.has_evidence()) AddEvidence(best, rows);
  rows.push_back({"checked", AccuracyText(best)});
  if (best.has_reference_band_count()) {
    rows.push_back(
        {"", absl::StrCat("the data does not fit the device whole, so the reference ",
                          "runs in bands too: ", best.reference_band_count(), " of them")});
  }
  AddVerification(best, rows);
  return rows;
}

const char* StopText(v1::StopReason reason) {
  switch (reason) {
    case v1::STOP_REASON_EXHAUSTED:
      return "no candidate is left to try";
    case v1::STOP_REASON_TRIAL_LIMIT:
      return "the trial limit is reached";
    case v1::STOP_REASON_CONVERGED:
      return "more trials are unlikely to pay";
    case v1::STOP_REASON_FLEET:
      return "other nodes of the fleet have done the search";
    default:
      return "the budget is spent";
  }
}

std::string SearchText(const v1::JobSummary& job, const char* noun) {
  return absl::StrCat(Count(job.new_trial_count(), noun), " in ", TimeText(job.search_time()),
                      ", and ", TimeText(job.confirm_time()), " to confirm; stopped because ",
                      StopText(job.stop_reason()));
}

std::string TrustText(const v1::Member& member) {
  if (!member.failure().empty()) return "no: " + member.failure();
  return member.has_trust() ? "at " + Count(member.trust().size_count(), "size") : "no";
}

std::string RangeText(const v1::TuneResult& result) {
  const v1::RangeSummary& range = result.range();
  std::vector<Row> members = {{"fastest at", "member", "checked in range"}};
  for (int k = 0; k < range.members_size(); ++k) {
    const v1::Member& member = range.members(k);
    members.push_back(
        {Count(std::ranges::count(range.sizes(), k, &v1::SizeSummary::member), "size"),
         CandidateText(member.strategy(), member.params()), TrustText(member)});
  }
  const v1::JobSummary& job = result.job();
  const auto compared_count = std::ranges::count_if(range.sizes(), &v1::SizeSummary::is_compared);
  const std::vector<Row> rows = {
      {"speed",
       compared_count == 0
           ? "no candidate outside the portfolio was timed"
           : absl::StrFormat(
                 "%.1f%% of the best candidate's, in the mean over %s where others were timed",
                 100 * range.mean_fraction_of_best(), Count(compared_count, "size"))},
      {"search", SearchText(job, "candidate")},
      {"", absl::StrCat(Count(range.cell_count(), "timing"), " of ",
                        Count(range.candidate_count(), "candidate"), " so far; seed ", job.seed())},
      {"device", TotalsText(job.device_stats())}};
  return absl::StrCat(RangeName(result.study().workload().name(), range.spans()), " on ",
                      result.study().device().name(), "\n", Table(members), "\n", Table(rows));
}

std::string WorkText(const v1::Job& job) {
  std::vector<std::string> parts;
  if (job.new_trial_count() > 0) {
    parts.push_back(
        absl::StrCat(Count(job.new_trial_count(), "trial"), " in ", TimeText(job.search_time())));
  }
  if (job.pending_check_count() > 0)
    parts.push_back(Count(job.pending_check_count(), "size") + " to check");
  if (FromProto(job.time_at_stake()) > absl::ZeroDuration()) {
    parts.push_back(TimeText(job.time_at_stake()) + " at stake");
  }
  if (!job.detail().empty()) parts.push_back(FirstLine(job.detail()));
  return absl::StrJoin(parts, "; ");
}

}  // namespace

std::string RaceCheckText(const v1::RaceCheck& check) {
  if (check.result() == v1::RACE_CHECK_RESULT_INCONCLUSIVE)
    return "inconclusive: " + check.reason();
  if (check.result() != v1::RACE_CHECK_RESULT_PASSED) return "did not run: " + check.reason();
  return absl::StrCat("passed: ", Count(check.workgroup_count(), "work-group"), " without a fault",
                      check.sizes().empty() ? "" : ", at " + SizedName("", check.sizes()));
}

std::string BestText(const v1::Study& study, const v1::Best& best) {
  return absl::StrCat(StudyText(study), "\n", Table(BestRows(best)));
}

std::string TuneText(const v1::TuneResult& result) {
  if (result.has_range()) return RangeText(result);
  std::vector<Row> rows = BestRows(result.best());
  if (const v1::Promotion& won = result.promotion(); won.trial_id() != result.best().trial_id()) {
    rows.push_back(
        {"unpinned", absl::StrCat(CandidateText(won.strategy(), won.params()),
                                  " would be served, at ", TimeText(won.median_time()))});
  }
  const v1::JobSummary& job = result.job();
  rows.push_back({"search", SearchText(job, "trial")});
  rows.push_back({"", absl::StrCat(Count(job.trial_count()), " of ",
                                   CandidateCount(result.study().candidate_count()),
                                   " tried so far; seed ", job.seed())});
  rows.push_back({"device", TotalsText(job.device_stats())});
  if (job.postponed_count() > 0) {
    rows.push_back({"postponed", absl::StrCat(Count(job.postponed_count(), "candidate"),
                                              ", until the next job: ", job.postponed_cause())});
  }
  const char* label = "failures";
  for (const v1::FailureGroup& group : job.failures()) {
    rows.push_back(
        {std::exchange(label, ""), FailureText(group, result.study().workload().name())});
  }
  return absl::StrCat(StudyText(result.study()), "\n", Table(rows));
}

std::string JobsText(const v1::ListJobsResponse& response) {
  if (response.jobs().empty()) return "no jobs\n";
  std::vector<Row> rows = {{"job", "state", "origin", "device", "study", "work"}};
  for (const v1::Job& job : response.jobs()) {
    rows.push_back({absl::StrCat(job.id()), LastWord(v1::JobState_Name(job.state())),
                    LastWord(v1::JobOrigin_Name(job.origin())), job.study().device(),
                    JobSubject(job), WorkText(job)});
  }
  return Table(rows);
}

}  // namespace hone::cli
