#include "client/cli/progress.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/format.h"
#include "client/cli/output.h"
#include "core/base/durations.h"
#include "core/base/home.h"
#include "core/workload/describe.h"

namespace hone::cli {
namespace {

constexpr int kBarWidth = 20;

bool IsCapableTerminal() {
  return isatty(STDERR_FILENO) != 0 && EnvironmentVariable("TERM") != "dumb";
}

std::string ElapsedText(const v1::JobProgress& progress) {
  return absl::StrFormat("%6.1f s", absl::ToDoubleSeconds(FromProto(progress.elapsed())));
}

std::string PhaseText(const v1::JobProgress& progress) {
  if (progress.phase() == v1::PHASE_PREPARE) return "preparing the inputs and the reference";
  if (progress.phase() == v1::PHASE_RACE)
    return "re-timing " + Count(progress.contender_count(), "contender");
  return absl::StrCat("confirming ", Count(progress.contender_count(), "finalist"),
                      " on fresh samples");
}

std::string TrialLine(const v1::JobProgress& progress, bool leads) {
  const v1::Trial& trial = progress.trial();
  const std::string outcome =
      trial.has_profile() ? MedianText(trial.profile()) : StatusText(trial.status());
  return absl::StrCat(ElapsedText(progress), absl::StrFormat("  trial %-4d ", trial.id()), outcome,
                      "  ", TrialText(trial), leads ? "  (best so far)" : "");
}

std::string RangeLine(const v1::JobProgress& progress) {
  const v1::RangeProgress& range = progress.range();
  const std::string part = absl::StrCat(range.done_count() + 1, " of ", range.total_count());
  if (range.stage() == v1::RANGE_STAGE_VERIFY) return "verifying new members: " + part;
  if (range.stage() == v1::RANGE_STAGE_CHECK)
    return "checking the members at awkward sizes: " + part;
  return absl::StrCat(
      range.stage() == v1::RANGE_STAGE_SEARCH ? "searching: " : "training the selector: ",
      Count(progress.new_trial_count(), "candidate"), ", ", Count(range.cell_count(), "timing"),
      " at ", Count(range.size_count(), "size"), ", ", Count(range.member_count(), "member"));
}

}  // namespace

ProgressView::ProgressView() : terminal_(IsCapableTerminal()) {}

void ProgressView::Show(const v1::JobAccepted& accepted) {
  options_ = accepted.options();
  PrintNotices(accepted.notices());
  const v1::Study& study = accepted.study();
  AddLine(accepted.job().has_range()
              ? absl::StrCat("Tuning ", JobSubject(accepted.job()), " on ", study.device().name())
              : absl::StrCat("Tuning ", StudyText(study), ": ",
                             CandidateCount(study.candidate_count())));
  if (accepted.jobs_ahead() > 0) {
    AddLine(absl::StrCat("Waiting for the device, behind ", Count(accepted.jobs_ahead(), "job")));
  }
}

void ProgressView::Show(const v1::JobProgress& progress) {
  if (progress.has_range()) {
    const std::string line = absl::StrCat(ElapsedText(progress), "  ", RangeLine(progress));
    const std::pair moment(progress.range().stage(), progress.elapsed().seconds());
    const bool is_news = std::exchange(last_range_line_, moment) != moment;
    if (terminal_) SetLiveLine(line);
    if (!terminal_ && is_news) AddLine(line);
    return;
  }
  if (progress.phase() != v1::PHASE_SEARCH) {
    const std::string line = absl::StrCat(ElapsedText(progress), "  ", PhaseText(progress));
    terminal_ ? SetLiveLine(line) : AddLine(line);
    return;
  }
  if (progress.has_trial()) {
    const bool leads = progress.trial().id() == progress.leader().id();
    if (leads || !terminal_) AddLine(TrialLine(progress, leads));
  }
  SetLiveLine(SearchLine(progress));
}

std::string ProgressView::SearchLine(const v1::JobProgress& progress) const {
  double done = 0;
  if (options_.has_budget()) {
    done = absl::FDivDuration(FromProto(progress.elapsed()), FromProto(options_.budget()));
  }
  if (options_.trial_limit() > 0) {
    done = std::max(done, static_cast<double>(progress.new_trial_count()) / options_.trial_limit());
  }
  std::string line = ElapsedText(progress) + "  ";
  for (int k = 0; k < kBarWidth; ++k) line += k < done * kBarWidth ? "█" : "░";

  absl::StrAppend(&line, "  ", Count(progress.new_trial_count(), "trial"));
  if (progress.failed_trial_count() > 0) {
    absl::StrAppend(&line, ", ", Count(progress.failed_trial_count()), " failed");
  }
  if (progress.has_leader()) {
    absl::StrAppend(&line, ", best ", MedianText(progress.leader().profile()));
  }
  return line;
}

void ProgressView::AddLine(const std::string& text) const {
  SetLiveLine("");
  std::cerr << Printable(text) + "\n";
}

void ProgressView::SetLiveLine(const std::string& text) const {
  // Erases the line, and writes with wrapping off, so that a narrow window does not scroll.
  if (terminal_) std::cerr << "\r\033[K\033[?7l" + text + "\033[?7h";
}

}  // namespace hone::cli
