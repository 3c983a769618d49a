#ifndef HONE_CLIENT_CLI_COMMAND_H_
#define HONE_CLIENT_CLI_COMMAND_H_

#include <CLI/CLI.hpp>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "google/protobuf/message.h"

namespace hone::cli {

// One of hone's commands, as the function that implements it sees it. That function
//
//   1. adds its options with CLI11's add_option() and add_flag(), bound to local variables;
//   2. calls ReadArguments(), and returns at once if that fails;
//   3. does its work, and prints the result with Show().
//
// Completion also runs step 1, so that step must do nothing else. An error that the function
// returns is printed, and decides the exit status. Every command has the flag --json.
class Command : public CLI::App {
 public:
  using Function = absl::Status (*)(Command&);

  struct Definition {
    const char* name;
    Function function;
    const char* description;
  };

  // Runs the command that `arguments` name, and returns the exit status. `arguments` are main()'s.
  static int Main(std::span<const Definition> commands, std::span<char*> arguments);

  // Fills in the options' variables. After --help or a bad argument, it ends the program.
  absl::Status ReadArguments();

  bool json() const { return json_; }
  // Prints `result` with --json, and otherwise `text`.
  absl::Status Show(const google::protobuf::Message& result, const std::string& text) const;
  // Prints an empty document with --json, and otherwise `text`.
  absl::Status Show(const std::string& text) const;

  // Adds the options of all the other commands, and returns the whole program. The options'
  // variables are gone by then, so the result may be inspected but not used to parse.
  const CLI::App& DeclareOtherCommands();

 private:
  Command(const Definition& definition, CLI::App& program);

  const Function function_;
  std::span<char*> arguments_;  // Empty unless this is the command that runs.
  bool json_ = false;
};

absl::Status BackupCommand(Command& command);
absl::Status BestCommand(Command& command);
absl::Status CancelCommand(Command& command);
absl::Status CheckCommand(Command& command);
absl::Status CompareCommand(Command& command);
absl::Status CompletionCommand(Command& command);
absl::Status ConvertCommand(Command& command);
absl::Status DevicesCommand(Command& command);
absl::Status DoctorCommand(Command& command);
absl::Status ExportCommand(Command& command);
absl::Status ForgetCommand(Command& command);
absl::Status HistoryCommand(Command& command);
absl::Status ImportCommand(Command& command);
absl::Status InitCommand(Command& command);
absl::Status JobsCommand(Command& command);
absl::Status PinCommand(Command& command);
absl::Status ProfileCommand(Command& command);
absl::Status RecordCommand(Command& command);
absl::Status ReplayCommand(Command& command);
absl::Status ReportCommand(Command& command);
absl::Status RunCommand(Command& command);
absl::Status StartCommand(Command& command);
absl::Status StatusCommand(Command& command);
absl::Status StopCommand(Command& command);
absl::Status TestCommand(Command& command);
absl::Status TrialsCommand(Command& command);
absl::Status TryCommand(Command& command);
absl::Status TuneCommand(Command& command);
absl::Status UnpinCommand(Command& command);
absl::Status WorkloadsCommand(Command& command);

}  // namespace hone::cli

#endif  // HONE_CLIENT_CLI_COMMAND_H_
