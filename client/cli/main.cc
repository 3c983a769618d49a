// hone: the command line.

#include "client/cli/command.h"
#include "client/rpc/client.h"
#include "core/base/descriptor.h"

namespace hone::cli {

// `hone --help` lists the commands in this order.
constexpr Command::Definition kCommands[] = {
    {"tune", TuneCommand, "Find the fastest correct candidate"},
    {"best", BestCommand, "Show the best known candidate, at once"},
    {"trials", TrialsCommand, "Show the leaderboard and the failures"},
    {"try", TryCommand, "Run one candidate, and show all about how it went"},
    {"test", TestCommand, "Check a spread of the candidates, without timing them"},
    {"compare", CompareCommand, "Time the best of two versions against each other"},
    {"profile", ProfileCommand, "Explain the best candidate's time"},
    {"report", ReportCommand, "Write the study as one HTML page"},
    {"history", HistoryCommand, "Show what won when, and on what evidence"},
    {"jobs", JobsCommand, "List the running and queued jobs"},
    {"cancel", CancelCommand, "Stop jobs; what they measured is kept"},
    {"pin", PinCommand, "Fix a study's answer, so that no job changes it"},
    {"unpin", UnpinCommand, "Remove a study's pin"},
    {"export", ExportCommand, "Write the results as an archive, a C header, T4 or CSV"},
    {"import", ImportCommand, "Add the results in an archive"},
    {"convert", ConvertCommand, "Turn a T1 file into a manifest's folder"},
    {"check", CheckCommand, "Validate a workload and count its candidates"},
    {"devices", DevicesCommand, "List the OpenCL devices"},
    {"workloads", WorkloadsCommand, "List the built-in and registered workloads"},
    {"forget", ForgetCommand, "Delete a workload, with its trials, pins and files"},
    {"init", InitCommand, "Write a working example to start from"},
    {"record", RecordCommand, "List a program's kernels, and write workloads for the hot ones"},
    {"run", RunCommand, "Run a program, and tune the work-group sizes that it leaves open"},
    {"replay", ReplayCommand, "Run the searcher on recorded timings"},
    {"status", StatusCommand, "Show how the daemon is; fails if none runs"},
    {"doctor", DoctorCommand, "Check the drivers, the devices and the permissions"},
    {"backup", BackupCommand, "Copy the database while the daemon runs"},
    {"start", StartCommand, "Start the daemon, unless it runs"},
    {"stop", StopCommand, "Stop the daemon"},
    {"completion", CompletionCommand, "Print a shell's completion script"},
};

}  // namespace hone::cli

int main(int argc, char** argv) {
  hone::ReserveStandardDescriptors();
  hone::rpc::SilenceGrpc();
  return hone::cli::Command::Main(hone::cli::kCommands, {argv, argv + argc});
}
