// hone try.

#include <filesystem>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/cli/command.h"
#include "client/cli/format.h"
#include "client/cli/result_text.h"
#include "client/cli/shared_options.h"
#include "client/cli/whole_file.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/workload/describe.h"
#include "core/workload/language.h"

namespace hone::cli {
namespace {

constexpr size_t kMostPrintedLines = 200;

// The folder that --out names. Its files are their owner's alone, since they may hold captured
// data.
class RepeatFolder {
 public:
  explicit RepeatFolder(std::filesystem::path path) : path_(std::move(path)) {}

  // Refuses a folder with files in it, unless an earlier try has written it and none is newer.
  absl::Status CheckReplaceable() const {
    std::error_code error;
    const auto written = std::filesystem::last_write_time(path_ / "result.json", error);
    const bool is_earlier_try = !error && (std::filesystem::exists(path_ / "repeat.py", error) ||
                                           std::filesystem::exists(path_ / "plan.json", error));
    for (const auto& entry : std::filesystem::directory_iterator(path_, error)) {
      if (!is_earlier_try) {
        return Invalid(
            path_.string(),
            " exists, and is not from an earlier try; name another folder, or add --force");
      }
      if (entry.last_write_time(error) > written &&
          !absl::EndsWith(entry.path().string(), ".again.npy")) {
        return Invalid(entry.path().string(),
                       " has changed since the last try; name another folder, or add --force");
      }
    }
    return absl::OkStatus();
  }

  absl::Status Add(const v1::FilePiece& piece) {
    if (piece.name() != name_) HONE_RETURN_IF_ERROR(EndFile());
    name_ = piece.name();
    content_ += piece.content();
    return absl::OkStatus();
  }

  // An earlier try's output must not pass for that of a run which left none.
  absl::Status Finish() {
    HONE_RETURN_IF_ERROR(EndFile());
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(path_, error)) {
      const std::string name = entry.path().filename();
      const bool is_output = absl::EndsWith(name, ".got.npy") ||
                             absl::EndsWith(name, ".want.npy") ||
                             absl::EndsWith(name, ".again.npy");
      if (is_output && !written_.contains(name)) std::filesystem::remove(entry, error);
    }
    return absl::OkStatus();
  }

 private:
  absl::Status EndFile() {
    if (name_.empty()) return absl::OkStatus();
    if (absl::StrContains(name_, '/'))
      return absl::DataLossError("the daemon has sent a file for another folder");
    std::error_code error;
    std::filesystem::create_directories(path_, error);
    if (error) return Invalid("cannot write to ", path_.string(), ": ", error.message());
    written_.insert(name_);
    return WriteWholeFile(
        {.path = path_ / std::exchange(name_, ""), .force = true, .is_private = true},
        std::exchange(content_, ""));
  }

  const std::filesystem::path path_;
  std::string name_;
  std::string content_;
  std::set<std::string> written_;
};

std::string Section(const std::string& title, const std::string& text) {
  return text.empty()
             ? ""
             : absl::StrCat("\n", title, ":\n", absl::StripTrailingAsciiWhitespace(text), "\n");
}

std::string PrintedText(const std::string& printed) {
  std::vector<std::string> lines = absl::StrSplit(printed, '\n');
  if (lines.size() <= kMostPrintedLines + 1) return printed;
  lines.resize(kMostPrintedLines);
  return absl::StrJoin(lines, "\n") + "\n... --json and --out have more";
}

std::string TryText(const v1::TryResult& result) {
  const v1::Trial& trial = result.trial();
  std::vector<Row> rows = {{"candidate", TrialText(trial)}};
  rows.push_back(
      {"result", trial.status() == v1::TRIAL_STATUS_OK
                     ? "passed"
                     : absl::StrCat(StatusText(trial.status()), ", as trial ", trial.id())});
  for (const v1::OutputErrors& output : result.outputs()) {
    std::string text = absl::StrCat(Count(output.wrong_count()), " of ",
                                    Count(output.element_count(), "element"), " wrong");
    if (!output.wrong_indices().empty())
      absl::StrAppend(&text, ", within [", absl::StrJoin(output.wrong_indices(), "]["), "]");
    rows.push_back({"buffer " + output.buffer(), text});
  }
  if (result.has_race_check() && trial.status() == v1::TRIAL_STATUS_OK)
    rows.push_back({"race check", RaceCheckText(result.race_check())});
  return absl::StrCat(StudyText(result.study()), "\n", Table(rows),
                      Section("detail", trial.detail()), Section("build log", result.build_log()),
                      Section("printed", PrintedText(result.printed())));
}

}  // namespace

absl::Status TryCommand(Command& command) {
  StudyOptions study;
  JobBounds bounds;
  std::optional<int64_t> trial_id;
  std::string strategy;
  std::vector<std::string> params;
  std::optional<uint64_t> seed;
  std::optional<std::string> out;
  bool force = false;
  study.AddAll(command);
  command.add_option("--trial", trial_id, "Repeat a trial, on the inputs that it failed on")
      ->type_name("ID");
  command.add_option("--strategy", strategy, "The candidate's strategy");
  command.add_option("--param", params, "One of its values: --param TILE=16")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  command.add_option("--seed", seed, "Draws other inputs");
  bounds.AddTimeoutOption(command);
  command.add_option("--out", out, "Write the source, the data and a script that repeats the run")
      ->type_name("FOLDER");
  AddForceOption(command, force);
  HONE_RETURN_IF_ERROR(command.ReadArguments());

  v1::TryRequest request;
  if (trial_id) request.set_trial_id(*trial_id);
  request.set_strategy(ValidUtf8(strategy));
  for (const std::string& assignment : params) {
    const std::vector<std::string> sides =
        absl::StrSplit(ValidUtf8(assignment), absl::MaxSplits('=', 1));
    if (sides.size() != 2) return Invalid("--param ", assignment, ": write NAME=VALUE");
    if (!request.mutable_params()->insert({sides[0], sides[1]}).second)
      return Invalid("--param ", sides[0], " is given twice");
  }
  HONE_ASSIGN_OR_RETURN(*request.mutable_options(), bounds.Parse());
  if (seed) request.mutable_options()->set_seed(*seed);
  request.set_with_files(out.has_value());
  RepeatFolder folder(out.value_or(""));
  if (out && !force) HONE_RETURN_IF_ERROR(folder.CheckReplaceable());
  HONE_ASSIGN_OR_RETURN(const Target target, ResolveTarget(study));
  *request.mutable_study() = target.study;

  v1::TryResponse response;
  v1::TryResult result;
  HONE_RETURN_IF_ERROR(target.client.Stream(request, response, [&] {
    if (response.has_result()) result = response.result();
    return out && response.has_file() ? folder.Add(response.file()) : absl::OkStatus();
  }));
  if (out) HONE_RETURN_IF_ERROR(folder.Finish());
  PrintNotices(result.notices());
  HONE_RETURN_IF_ERROR(command.Show(result, TryText(result)));
  if (out && LanguageOf(result.study().workload().language()).has_standalone_runners)
    PrintNotice("to repeat it without Hone: python3 " +
                ShellWord(std::filesystem::path(*out) / "repeat.py"));
  return result.trial().status() == v1::TRIAL_STATUS_OK
             ? absl::OkStatus()
             : absl::FailedPreconditionError("the candidate has failed");
}

}  // namespace hone::cli
