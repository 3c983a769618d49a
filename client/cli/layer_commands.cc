// hone record and hone run, which run a program under the OpenCL layer and exit as it does.

#include <algorithm>
#include <iostream>

#include "absl/strings/str_join.h"
#include "client/cli/command.h"
#include "client/cli/daemon_control.h"
#include "client/cli/format.h"
#include "client/cli/output.h"
#include "client/supervisor/auto_tuner.h"
#include "client/supervisor/child.h"
#include "client/supervisor/recorder.h"
#include "core/base/durations.h"
#include "core/workload/describe.h"
#include "hone/v1/layer.pb.h"

namespace hone::cli {
namespace {

using supervisor::Supervisor;

// A shell uses the same two exit statuses.
constexpr int kExitCannotRun = 126;
constexpr int kExitNoSuchCommand = 127;
// A workload's files hold at most 2 GiB.
constexpr int kLargestCaptureMib = 2000;
constexpr int kMostLayerRows = 40;

std::string LayerTable(std::vector<Row> rows) {
  const auto hidden = std::ssize(rows) - 1 - kMostLayerRows;
  if (hidden <= 0) return Table(rows);
  rows.resize(1 + kMostLayerRows);
  return absl::StrCat(Table(rows), "and ", Count(hidden), " more, which --json lists\n");
}

std::string StateText(const v1::WatchedLaunch& launch) {
  switch (launch.state()) {
    case v1::LAUNCH_STATE_TUNED:
      return absl::StrCat(
          "work-groups of ", absl::StrJoin(launch.local_size(), "x"),
          launch.has_speedup() ? ", " + Figure(launch.speedup()) + "× faster" : ", pinned");
    case v1::LAUNCH_STATE_NO_GAIN:
      return "its search found no size that clearly beats the driver's choice";
    case v1::LAUNCH_STATE_TUNING:
      return "being tuned";
    case v1::LAUNCH_STATE_NOTED:
      return "hot; the next run captures it";
    default:
      return "left alone";
  }
}

std::string ReportText(const v1::RecordReport& report) {
  if (report.kernels().empty()) return "hone: no kernel was launched\n";
  const v1::DeviceStats& stats = report.device_stats();
  const absl::Duration total = std::max(FromProto(stats.total_kernel_time()), absl::Nanoseconds(1));
  std::vector<Row> rows = {{"kernel", "time", "share", "launches", "workload"}};
  for (const v1::RecordedKernel& kernel : report.kernels()) {
    const double percent = 100 * absl::FDivDuration(FromProto(kernel.total_time()), total);
    rows.push_back({kernel.name(), TimeText(kernel.total_time()), Figure(percent) + "%",
                    Count(kernel.launch_count()),
                    kernel.reason().empty() ? kernel.workload_path() : "none: " + kernel.reason()});
  }
  return absl::StrCat("hone: ", TotalsText(stats), "\n", LayerTable(std::move(rows)));
}

std::string ReportText(const v1::RunReport& report) {
  if (report.launches().empty()) {
    return "hone: nothing to tune: no hot launch left its work-group size to the driver\n";
  }
  std::vector<Row> rows = {{"kernel", "global", "launches", "tuned", "workload", "state"}};
  int64_t tuned_count = 0;
  for (const v1::WatchedLaunch& launch : report.launches()) {
    tuned_count += launch.tuned_launch_count();
    const std::string cause = FirstLine(launch.detail());
    rows.push_back(
        {launch.kernel(),
         launch.global_size().empty() ? "other" : absl::StrJoin(launch.global_size(), "x"),
         Count(launch.launch_count()), Count(launch.tuned_launch_count()),
         launch.workload().empty() ? "-" : launch.workload(),
         StateText(launch) + (cause.empty() ? "" : ": " + cause)});
  }
  std::string gain = tuned_count == 0 ? "nothing gained" : "applied pinned work-group sizes";
  if (FromProto(report.time_saved()) > absl::ZeroDuration()) {
    gain = "saved about " + TimeText(report.time_saved()) + " of device time";
  }
  return absl::StrCat("hone: ", gain, " in a run of ", TimeText(report.wall_time()), "\n",
                      LayerTable(std::move(rows)));
}

struct LayerOptions {
  void AddAll(CLI::App& command) {
    command
        .add_option("--capture-limit", capture_limit_mib,
                    "The most that one launch's buffers may hold [1024]")
        ->type_name("MIB")
        ->check(CLI::Range(1, kLargestCaptureMib));
    // The program's arguments are read from remaining(), since a list option would split "[a,b]".
    command.add_option("COMMAND", program, "After --, a program and its arguments")->required();
    command.prefix_command();
  }

  int64_t capture_limit_bytes() const { return int64_t{capture_limit_mib} << 20; }

  std::string program;
  int capture_limit_mib = 1024;
};

// Returns the program to run, followed by its arguments.
absl::StatusOr<std::vector<std::string>> ProgramWords(const Command& command,
                                                      const LayerOptions& options) {
  std::vector<std::string> words = command.remaining();
  if (words.empty()) return Invalid("write -- before the command: -- ", options.program);
  if (words[0] != "--") {
    return Invalid(words[0], " is not an option of `hone ", command.get_name(),
                   "`; write -- before the command");
  }
  words[0] = options.program;
  return words;
}

// Runs the program, prints the report that `make_report` gives, and exits as the program did.
// With `json`, standard output holds only the report, and the program's goes to standard error.
[[noreturn]] void Supervise(Supervisor& supervisor, const std::vector<std::string>& words,
                            bool json, const std::function<void()>& poll, const auto& make_report) {
  const absl::StatusOr<int> status = supervisor.Run(words, /*stdout_to_stderr=*/json, poll);
  if (!status.ok()) {
    supervisor.RemoveFolder();
    PrintNotice(std::string(status.status().message()));
    std::_Exit(absl::IsNotFound(status.status()) ? kExitNoSuchCommand : kExitCannotRun);
  }
  const auto report = make_report();
  supervisor.RemoveFolder();
  PrintNotices(report.notices());
  if (json) {
    const absl::Status printed = PrintJson(report);
    if (!printed.ok()) PrintNotice(std::string(printed.message()));
  } else if (supervisor.session().shared().process_count > 0) {
    std::cerr << Printable(ReportText(report));
  }
  supervisor::EndLike(*status);
}

// Returns only if the program could not be put under the layer.
absl::Status RunWithTuning(const std::vector<std::string>& words, const LayerOptions& options,
                           bool allow_remote, bool json) {
  if (rpc::Address::FromEnvironment().is_remote() && !allow_remote) {
    return Invalid(
        "the daemon at HONE_ADDRESS would get the program's source and buffers; add --remote to "
        "send them, or unset it");
  }
  HONE_ASSIGN_OR_RETURN(Home home, Home::Open());
  HONE_ASSIGN_OR_RETURN(
      const std::unique_ptr<Supervisor> supervisor,
      Supervisor::Create(layer::SessionMode::kRun, home.path(), options.capture_limit_bytes()));
  // Connect changes the environment, which no other thread reads.
  supervisor::AutoTuner tuner(*supervisor, std::move(home), Connect);
  Supervise(*supervisor, words, json, [&] { tuner.Poll(); }, [&] { return tuner.Finish(); });
}

}  // namespace

absl::Status RecordCommand(Command& command) {
  LayerOptions options;
  options.AddAll(command);
  std::string out;
  command.add_option("--out", out, "The folder for the workloads")->type_name("DIR")->required();
  HONE_RETURN_IF_ERROR(command.ReadArguments());

  HONE_ASSIGN_OR_RETURN(const std::vector<std::string> words, ProgramWords(command, options));
  std::error_code error;
  std::filesystem::create_directories(out, error);
  if (error) return Invalid("--out ", out, ": ", error.message());
  HONE_ASSIGN_OR_RETURN(
      const std::unique_ptr<Supervisor> supervisor,
      Supervisor::Create(layer::SessionMode::kRecord, out, options.capture_limit_bytes()));
  supervisor::Recorder recorder(*supervisor);
  Supervise(
      *supervisor, words, command.json(), [&] { recorder.Poll(); },
      [&] { return recorder.Finish(out); });
}

absl::Status RunCommand(Command& command) {
  LayerOptions options;
  options.AddAll(command);
  bool remote = false;
  command.add_flag("--remote", remote,
                   "Let its source and buffers go to a daemon on another machine");
  HONE_RETURN_IF_ERROR(command.ReadArguments());

  HONE_ASSIGN_OR_RETURN(const std::vector<std::string> words, ProgramWords(command, options));
  const absl::Status status = RunWithTuning(words, options, remote, command.json());
  if (command.json()) return status;
  PrintNotice(absl::StrCat(status.message(), "; the command runs without tuning"));
  supervisor::BecomeCommand(words);
  const int cause = errno;
  PrintNotice(absl::StrCat("cannot run ", words[0], ": ", std::generic_category().message(cause)));
  std::_Exit(cause == ENOENT ? kExitNoSuchCommand : kExitCannotRun);
}

}  // namespace hone::cli
