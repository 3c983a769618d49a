// hone tune.

#include <unistd.h>

#include <csignal>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "client/cli/exchange.h"
#include "client/cli/format.h"
#include "client/cli/job_text.h"
#include "client/cli/output.h"
#include "client/cli/progress.h"
#include "client/cli/result_text.h"
#include "client/cli/target.h"
#include "core/base/durations.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/search/recorded_history.h"

namespace hone::cli {
namespace {

constexpr size_t kLongestSweep = 256;

absl::StatusOr<google::protobuf::Duration> ParseTime(const char* flag, const std::string& text) {
  absl::Duration time;
  if (absl::ParseDuration(text, &time) || absl::ParseDuration(text + "s", &time))
    return ToProto(time);
  return Invalid(flag, " ", text, ": write a time such as 500ms, 30s or 2m");
}

absl::StatusOr<v1::PastStudy> ReadHistory(const std::string& path) {
  HONE_ASSIGN_OR_RETURN(const RecordedSpace recorded, LoadRecorded(path));
  v1::PastStudy study;
  study.set_name(ValidUtf8(path));
  for (const PastTrial& trial : ToPastStudy(recorded)) {
    v1::PastTrial& sent = *study.add_trials();
    sent.set_strategy(ValidUtf8(trial.strategy));
    for (const auto& [name, text] : trial.params) {
      (*sent.mutable_params())[ValidUtf8(name)] = ValidUtf8(text);
    }
    if (trial.seconds) sent.set_seconds(*trial.seconds);
  }
  return study;
}

absl::StatusOr<v1::TuneOptions> ParseOptions(const Arguments& arguments) {
  v1::TuneOptions options;
  if (arguments.budget) {
    HONE_ASSIGN_OR_RETURN(*options.mutable_budget(), ParseTime("--budget", *arguments.budget));
  }
  if (arguments.timeout) {
    HONE_ASSIGN_OR_RETURN(*options.mutable_timeout(), ParseTime("--timeout", *arguments.timeout));
  }
  if (arguments.trials) options.set_trial_limit(*arguments.trials);
  if (arguments.seed) options.set_seed(*arguments.seed);
  v1::SearchMethod method = v1::SEARCH_METHOD_UNSPECIFIED;
  v1::SearchMethod_Parse("SEARCH_METHOD_" + absl::AsciiStrToUpper(arguments.search), &method);
  options.set_search(method);
  options.set_no_early_stop(arguments.no_early_stop);
  options.set_retry_failed(arguments.retry_failed);
  for (const std::string& path : arguments.history) {
    HONE_ASSIGN_OR_RETURN(*options.add_history(), ReadHistory(path));
  }
  return options;
}

// Every combination of the "name=list" texts' values, the last varying fastest.
absl::StatusOr<std::vector<Sizes>> ParseSweep(const Arguments& arguments) {
  HONE_ASSIGN_OR_RETURN(const Sizes fixed, ParseSizes(arguments.sizes));
  std::vector<Sizes> sweep = {fixed};
  for (const std::string& assignment : arguments.sweeps) {
    const std::vector<std::string> sides =
        absl::StrSplit(ValidUtf8(assignment), absl::MaxSplits('=', 1));
    const std::string where = "--sweep " + assignment;
    if (sides.size() != 2) return Invalid(where, ": write NAME=LIST, as in --sweep n=512,1024");
    const std::string name(absl::StripAsciiWhitespace(sides[0]));
    if (sweep[0].contains(name)) return Invalid(where, ": ", name, " is given twice");
    HONE_ASSIGN_OR_RETURN(expr::Expression expression,
                          At(where, expr::Expression::Parse("[" + sides[1] + "]", {})));
    HONE_ASSIGN_OR_RETURN(const expr::Value outer,
                          (Formula{std::move(expression), where}.Evaluate({})));
    const bool is_nested = outer.as_list().size() == 1 && outer.as_list()[0].is_list();
    const expr::List& values = (is_nested ? outer.as_list()[0] : outer).as_list();
    if (values.empty() || values.size() * sweep.size() > kLongestSweep) {
      return Invalid(where, ": a sweep has from 1 to ", kLongestSweep, " studies");
    }
    std::vector<Sizes> longer;
    for (const Sizes& sizes : sweep) {
      for (const expr::Value& value : values) {
        if (!value.is_int() || value.as_int() < 0)
          return Invalid(where, ": ", value.Text(), " is not a whole number of at least 0");
        longer.emplace_back(sizes)[name] = value.as_int();
      }
    }
    sweep = std::move(longer);
  }
  return sweep;
}

// Ending the process ends the call, and with it the job.
extern "C" void OnInterrupt(int signal) {
  constexpr std::string_view kMessage =
      "\nhone: cancelled; what was measured is kept. `hone tune` goes on from it, and with "
      "--trials 0 confirms the best so far\n";
  std::ignore = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(128 + signal);
}

// Gives the last event: the result, or for a detached job its acceptance.
absl::StatusOr<v1::TuneResponse> Follow(const rpc::Client& client, const v1::TuneRequest& request) {
  if (request.detach()) return client.Tune(request, [](const v1::TuneResponse&) {});
  ProgressView view;
  return client.Tune(request, [&](const v1::TuneResponse& event) {
    if (event.has_accepted()) view.Show(event.accepted());
    if (event.has_progress()) view.Show(event.progress());
  });
}

}  // namespace

absl::Status Tune(const Arguments& arguments) {
  v1::TuneRequest request;
  request.set_detach(arguments.detach);
  if (arguments.reference == "") return Invalid("--reference: write default, or NAME=VALUE,...");
  request.set_reference(ValidUtf8(arguments.reference.value_or("")));
  HONE_ASSIGN_OR_RETURN(*request.mutable_options(), ParseOptions(arguments));
  HONE_ASSIGN_OR_RETURN(const std::vector<Sizes> sweep, ParseSweep(arguments));
  HONE_ASSIGN_OR_RETURN(const Target target, ResolveTarget(arguments, rpc::Naming::kReplace));
  *request.mutable_study() = target.study;
  if (!arguments.detach) std::ignore = std::signal(SIGINT, OnInterrupt);

  v1::ListJobsResponse queued;
  v1::SweepReport report;
  absl::Status failure;
  for (const Sizes& sizes : sweep) {
    *request.mutable_study()->mutable_sizes() = {sizes.begin(), sizes.end()};
    const absl::StatusOr<v1::TuneResponse> last = Follow(target.client, request);
    if (!last.ok()) {
      // Sizes that fail do not stop the rest, but a wrong name or a lost daemon would fail them
      // all.
      const bool is_local =
          absl::IsFailedPrecondition(last.status()) || absl::IsOutOfRange(last.status());
      if ((sweep.size() == 1 || !is_local) && !queued.jobs().empty())
        PrintNotice("these stay queued:\n" + JobsText(queued));
      if (sweep.size() == 1 || !is_local) return last.status();
      PrintNotice(
          absl::StrCat(SizedName("", request.study().sizes()), ": ", last.status().message()));
      failure = absl::FailedPreconditionError("some of the sweep's sizes failed");
    } else if (arguments.detach) {
      if (queued.jobs().empty()) PrintNotices(last->accepted().notices());
      *queued.add_jobs() = last->accepted().job();
    } else {
      *report.add_results() = last->result();
      if (!arguments.json) HONE_RETURN_IF_ERROR(Print("\n" + TuneText(last->result())));
    }
  }
  if (arguments.detach) {
    HONE_RETURN_IF_ERROR(arguments.json ? PrintJson(queued) : Print(JobsText(queued)));
  } else if (arguments.json) {
    HONE_RETURN_IF_ERROR(arguments.sweeps.empty() ? PrintJson(report.results(0))
                                                  : PrintJson(report));
  }
  return failure;
}

}  // namespace hone::cli
