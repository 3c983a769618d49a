// `hone record` and `hone run`, which run a command under the layer and end as it does.

#include <iostream>

#include "client/cli/launcher.h"
#include "client/cli/layer_text.h"
#include "client/cli/output.h"
#include "client/cli/parser.h"
#include "client/supervisor/auto_tuner.h"
#include "client/supervisor/child.h"
#include "client/supervisor/recorder.h"
#include "core/base/status.h"

namespace hone::cli {
namespace {

using supervisor::Supervisor;

// As in a shell.
constexpr int kExitCannotRun = 126;
constexpr int kExitNoSuchCommand = 127;
// A workload's files hold at most 2 GiB.
constexpr int kLargestCaptureMib = 2000;

struct LayerOptions {
  int64_t capture_limit_bytes() const { return int64_t{capture_limit_mib} << 20; }

  const CLI::App* sub = nullptr;
  std::string program;
  std::string out;
  int capture_limit_mib = 1024;
  bool remote = false;
};

absl::StatusOr<std::vector<std::string>> CommandLine(const LayerOptions& options) {
  std::vector<std::string> command = options.sub->remaining();
  if (command.empty()) return Invalid("write -- before the command: -- ", options.program);
  if (command[0] != "--") {
    return Invalid(command[0], " is not an option of `hone ", options.sub->get_name(),
                   "`; write -- before the command");
  }
  command[0] = options.program;
  return command;
}

// Standard output is the command's, unless a document is asked for.
[[noreturn]] void Supervise(Supervisor& supervisor, const std::vector<std::string>& command,
                            bool json, const std::function<void()>& tend, const auto& finish) {
  const absl::StatusOr<int> status = supervisor.Run(command, /*stdout_to_stderr=*/json, tend);
  if (!status.ok()) {
    supervisor.RemoveFolder();
    PrintNotice(std::string(status.status().message()));
    std::_Exit(absl::IsNotFound(status.status()) ? kExitNoSuchCommand : kExitCannotRun);
  }
  const auto report = finish();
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

absl::Status RecordCommand(const LayerOptions& options, bool json) {
  HONE_ASSIGN_OR_RETURN(const std::vector<std::string> command, CommandLine(options));
  std::error_code error;
  std::filesystem::create_directories(options.out, error);
  if (error) return Invalid("--out ", options.out, ": ", error.message());
  HONE_ASSIGN_OR_RETURN(
      const std::unique_ptr<Supervisor> supervisor,
      Supervisor::Create(layer::SessionMode::kRecord, options.out, options.capture_limit_bytes()));
  supervisor::Recorder recorder(*supervisor);
  Supervise(
      *supervisor, command, json, [&] { recorder.Poll(); },
      [&] { return recorder.Finish(options.out); });
}

// Returns only if the command could not be put under the layer.
absl::Status TuneCommand(const std::vector<std::string>& command, const LayerOptions& options,
                         bool json) {
  if (rpc::Address::FromEnvironment().is_remote() && !options.remote) {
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
  Supervise(*supervisor, command, json, [&] { tuner.Poll(); }, [&] { return tuner.Finish(); });
}

absl::Status RunCommand(const LayerOptions& options, bool json) {
  HONE_ASSIGN_OR_RETURN(const std::vector<std::string> command, CommandLine(options));
  const absl::Status status = TuneCommand(command, options, json);
  if (json) return status;
  PrintNotice(absl::StrCat(status.message(), "; the command runs without tuning"));
  supervisor::BecomeCommand(command);
  const int cause = errno;
  PrintNotice(
      absl::StrCat("cannot run ", command[0], ": ", std::generic_category().message(cause)));
  std::_Exit(cause == ENOENT ? kExitNoSuchCommand : kExitCannotRun);
}

CLI::App& AddLayerCommand(Parser& parser, const char* name, const char* description,
                          absl::Status (*command)(const LayerOptions&, bool json),
                          const std::shared_ptr<LayerOptions>& options) {
  CLI::App& sub = parser.Add(name, description, [command, options](const Arguments& arguments) {
    return command(*options, arguments.json);
  });
  options->sub = &sub;
  sub.add_option("--capture-limit", options->capture_limit_mib,
                 "The most that one launch's buffers may hold [1024]")
      ->type_name("MIB")
      ->check(CLI::Range(1, kLargestCaptureMib));
  // The arguments come by way of remaining(), since a list option would split "[a,b]".
  sub.add_option("COMMAND", options->program, "After --, a program and its arguments")->required();
  sub.prefix_command();
  return sub;
}

}  // namespace

void AddLayerCommands(Parser& parser) {
  const auto record = std::make_shared<LayerOptions>();
  AddLayerCommand(parser, "record",
                  "List a program's kernels, and write workloads for the hot ones", RecordCommand,
                  record)
      .add_option("--out", record->out, "The folder for the workloads")
      ->type_name("DIR")
      ->required();
  const auto run = std::make_shared<LayerOptions>();
  AddLayerCommand(parser, "run", "Run a program, and tune the work-group sizes that it leaves open",
                  RunCommand, run)
      .add_flag("--remote", run->remote,
                "Let its source and buffers go to a daemon on another machine");
}

}  // namespace hone::cli
