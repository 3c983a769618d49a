// hone tune.

#include <unistd.h>

#include <csignal>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "client/cli/command.h"
#include "client/cli/format.h"
#include "client/cli/progress.h"
#include "client/cli/result_text.h"
#include "client/cli/shared_options.h"
#include "core/base/text.h"
#include "core/search/recorded_history.h"

namespace hone::cli {
namespace {

constexpr size_t kLongestSweep = 256;

struct TuneArguments {
  StudyOptions study;
  JobBounds bounds;
  bool no_early_stop = false;
  bool retry_failed = false;
  std::optional<std::string> reference;
  bool detach = false;
  std::vector<std::string> sweeps;  // Each is "name=list".
  std::optional<std::string> size_list;
  std::optional<int> keep;
  std::vector<std::string> history;
  SearcherOptions searcher;
};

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

absl::StatusOr<v1::TuneOptions> ParseTuneOptions(const TuneArguments& arguments) {
  HONE_ASSIGN_OR_RETURN(v1::TuneOptions options, arguments.bounds.Parse());
  if (arguments.searcher.seed) options.set_seed(*arguments.searcher.seed);
  v1::SearchMethod method = v1::SEARCH_METHOD_UNSPECIFIED;
  v1::SearchMethod_Parse("SEARCH_METHOD_" + absl::AsciiStrToUpper(arguments.searcher.method),
                         &method);
  options.set_search(method);
  options.set_no_early_stop(arguments.no_early_stop);
  options.set_retry_failed(arguments.retry_failed);
  for (const std::string& path : arguments.history) {
    HONE_ASSIGN_OR_RETURN(*options.add_history(), ReadHistory(path));
  }
  return options;
}

// Returns the sizes of each study to tune: every combination of the values of --sweep, with the
// last varying fastest.
absl::StatusOr<std::vector<Sizes>> ParseSweep(const TuneArguments& arguments, const Sizes& fixed) {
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

// Adds the list and the bound to the spans that `range` has. It stays empty for exact sizes.
absl::Status CompleteRange(const TuneArguments& arguments, const Sizes& fixed, v1::Range& range) {
  if (arguments.size_list) HONE_RETURN_IF_ERROR(ReadSizeList(*arguments.size_list, fixed, range));
  const bool is_range = arguments.size_list || !range.spans().empty();
  if (is_range && !arguments.sweeps.empty()) {
    return Invalid("--sweep tunes exact sizes one by one, so it cannot go with a span or --sizes");
  }
  if (arguments.keep && !is_range)
    return Invalid("--keep needs a span, as in --size n=1..4096, or --sizes");
  if (arguments.keep) range.set_keep(*arguments.keep);
  return absl::OkStatus();
}

// Ending the process ends the call, and with it the job.
extern "C" void OnInterrupt(int signal) {
  constexpr std::string_view kMessage =
      "\nhone: cancelled; what was measured is kept. `hone tune` goes on from it, and with "
      "--trials 0 confirms the best so far\n";
  std::ignore = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(128 + signal);
}

// Returns the job's last event: its result, or for a detached job its acceptance.
absl::StatusOr<v1::TuneResponse> RunJob(const rpc::Client& client, const v1::TuneRequest& request) {
  std::optional<ProgressView> view;
  if (!request.detach()) view.emplace();
  v1::TuneResponse event;
  HONE_RETURN_IF_ERROR(client.Stream(request, event, [&] {
    if (view && event.has_accepted()) view->Show(event.accepted());
    if (view && event.has_progress()) view->Show(event.progress());
    return absl::OkStatus();
  }));
  return event;
}

absl::Status TuneEachSize(const Command& command, const TuneArguments& arguments) {
  v1::TuneRequest request;
  request.set_detach(arguments.detach);
  if (arguments.reference == "") return Invalid("--reference: write default, or NAME=VALUE,...");
  request.set_reference(ValidUtf8(arguments.reference.value_or("")));
  HONE_ASSIGN_OR_RETURN(*request.mutable_options(), ParseTuneOptions(arguments));
  v1::Range range;
  HONE_ASSIGN_OR_RETURN(const Sizes fixed, ParseSizes(arguments.study.sizes, &range));
  HONE_RETURN_IF_ERROR(CompleteRange(arguments, fixed, range));
  if (range.ByteSizeLong() > 0) *request.mutable_range() = range;
  HONE_ASSIGN_OR_RETURN(const std::vector<Sizes> sweep, ParseSweep(arguments, fixed));
  HONE_ASSIGN_OR_RETURN(const Target target,
                        ResolveTarget(arguments.study, rpc::Naming::kReplace, &range));
  *request.mutable_study() = target.study;
  if (!arguments.detach) std::ignore = std::signal(SIGINT, OnInterrupt);

  v1::ListJobsResponse queued;
  v1::SweepReport report;
  absl::Status failure;
  for (const Sizes& sizes : sweep) {
    *request.mutable_study()->mutable_sizes() = {sizes.begin(), sizes.end()};
    const absl::StatusOr<v1::TuneResponse> last = RunJob(target.client, request);
    if (!last.ok()) {
      // The sweep goes on after a size that fails, unless the cause would fail every size.
      const bool is_due_to_size =
          absl::IsFailedPrecondition(last.status()) || absl::IsOutOfRange(last.status());
      if (sweep.size() == 1 || !is_due_to_size) {
        if (!queued.jobs().empty()) PrintNotice("these stay queued:\n" + JobsText(queued));
        return last.status();
      }
      PrintNotice(
          absl::StrCat(SizedName("", request.study().sizes()), ": ", last.status().message()));
      failure = absl::FailedPreconditionError("some of the sweep's sizes failed");
    } else if (arguments.detach) {
      if (queued.jobs().empty()) PrintNotices(last->accepted().notices());
      *queued.add_jobs() = last->accepted().job();
    } else {
      *report.add_results() = last->result();
      if (!command.json()) HONE_RETURN_IF_ERROR(Print("\n" + TuneText(last->result())));
    }
  }
  if (arguments.detach) {
    HONE_RETURN_IF_ERROR(command.Show(queued, JobsText(queued)));
  } else if (command.json()) {
    HONE_RETURN_IF_ERROR(arguments.sweeps.empty() ? PrintJson(report.results(0))
                                                  : PrintJson(report));
  }
  return failure;
}

}  // namespace

absl::Status TuneCommand(Command& command) {
  TuneArguments arguments;
  arguments.study.AddAll(command);
  arguments.bounds.AddAll(command);
  command.add_flag("--no-early-stop", arguments.no_early_stop,
                   "Search on even when more trials are unlikely to pay");
  command.add_flag("--retry-failed", arguments.retry_failed, "Try the failed candidates again");
  command
      .add_option("--reference", arguments.reference,
                  "For a workload without a reference, the candidate whose output is right")
      ->type_name("default|NAME=VALUE,...");
  command.add_flag("--detach", arguments.detach, "Queue the job and return at once");
  command
      .add_option("--sweep", arguments.sweeps, "Tune at each of several sizes: --sweep n=512,1024")
      ->type_name("NAME=LIST")
      ->allow_extra_args(false);
  command.add_option("--sizes", arguments.size_list, "Tune the range of the sizes in a CSV file")
      ->type_name("FILE");
  AddKeepOption(command, arguments.keep);
  command.get_option("--size")->description(
      "Override a size, or span a range: --size n=1..8192:STEP");
  command
      .add_option("--history", arguments.history, "Results from elsewhere to start from: CSV or T4")
      ->type_name("FILE")
      ->allow_extra_args(false);
  arguments.searcher.AddAll(command);
  HONE_RETURN_IF_ERROR(command.ReadArguments());

  return TuneEachSize(command, arguments);
}

}  // namespace hone::cli
