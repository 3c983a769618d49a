// honed: puts the daemon together, and runs it until SIGTERM, SIGINT or the Stop call.

#include <sys/stat.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <memory>

#include "absl/synchronization/mutex.h"
#include "daemon/home/home.h"
#include "daemon/log/log.h"
#include "daemon/pool/driver_cache.h"
#include "daemon/pool/worker_station.h"
#include "daemon/service/janitor.h"
#include "daemon/service/server.h"
#include "daemon/status/status.h"

namespace hone {
namespace {

struct Flags {
  int builders = 0;
  int64_t worker_memory_mib = 4096;
  int64_t build_cache_mib = 1024;
  bool race_check = true;
  double background_percent = 100 * SchedulerSetup().background_share;
  double idle_seconds = absl::ToDoubleSeconds(SchedulerSetup().idle_time);
};

void ForgetInterruptedTrials(ResultStore& results) {
  // On a full disk they stay, unseen, and the daemon still answers.
  for (const std::string& candidate : results.Recover().value_or(std::vector<std::string>())) {
    Log(Severity::kWarning, "trial_was_interrupted", {{"candidate", candidate}});
  }
}

absl::Status Serve(const Flags& flags, const sigset_t& stop_signals) {
  HONE_ASSIGN_OR_RETURN(const Home home, Home::Open());
  HONE_ASSIGN_OR_RETURN(const Descriptor lock, home.Lock());
  HONE_ASSIGN_OR_RETURN(const std::unique_ptr<Database> database, Database::Open(home.database()));
  ResultStore results(*database);
  ForgetInterruptedTrials(results);

  const int64_t cache_bytes = flags.build_cache_mib << 20;
  const WorkerSettings settings{.program = ProgramFolder() / "hone-worker",
                                .environment = WorkerEnvironment(home.cache(), cache_bytes),
                                .memory_cap_bytes = flags.worker_memory_mib << 20,
                                .counter_program = ProgramFolder() / "hone-counter",
                                .checks_races = flags.race_check};
  std::stop_source stopping;
  WorkloadStore workloads(*database);
  Catalog catalog(workloads, ProgramFolder() / "../share/hone/kernels");
  DeviceList devices([&] { return DiscoverDevices(settings, stopping.get_token()); });
  const Resolver resolver{catalog, devices};

  Clients clients;
  const auto make_station = [&](const v1::Device& device) {
    if (IsPoclCpu(device)) TrimDriverCache(home.cache(), cache_bytes);
    return std::make_unique<WorkerStation>(
        settings, device, flags.builders > 0 ? flags.builders : BuilderCount(device), clients);
  };
  JobStore jobs(*database);
  ExplanationStore explanations(*database);
  Scheduler scheduler(
      jobs, results, explanations,
      {.find_study = [&](const v1::StudySelector& study) { return resolver.Find(study); },
       .make_station = make_station,
       .background_share = flags.background_percent / 100,
       .idle_time = absl::Seconds(flags.idle_seconds)});
  HONE_RETURN_IF_ERROR(scheduler.Resume());
  const std::jthread janitor = StartJanitor(*database, resolver);

  Handlers handlers(resolver, results, scheduler);
  Queries queries(resolver, results, scheduler, clients);
  Shipping shipping(resolver, *database, results, home.path());
  Profiler profiler(resolver, results, explanations, scheduler);
  const Calls calls{handlers, queries, shipping, profiler, [] { kill(getpid(), SIGTERM); }};
  HONE_ASSIGN_OR_RETURN(const std::unique_ptr<Server> server,
                        At(home.socket(), Server::Start("unix:" + home.ShortSocketPath(), calls)));
  Log(Severity::kInfo, "started",
      {{"version", HONE_VERSION}, {"pid", int64_t{getpid()}}, {"socket", home.socket().string()}});

  int signal = 0;
  sigwait(&stop_signals, &signal);
  Log(Severity::kInfo, "stopping");
  stopping.request_stop();
  scheduler.Shutdown();
  return absl::OkStatus();
}

int Main(int argc, char** argv) {
  Flags flags;
  CLI::App app("Hone's daemon. Runs in the foreground on $HONE_HOME; `hone` starts it when needed.",
               "honed");
  app.set_version_flag("--version", HONE_VERSION);
  app.add_option("--builders", flags.builders,
                 "Processes that build ahead, for each device [as the cores and memory allow]")
      ->envname("HONE_BUILDERS")
      ->check(CLI::Range(1, 256));
  app.add_option("--worker-memory", flags.worker_memory_mib,
                 "MiB that a worker may hold besides a study's buffers [4096]")
      ->envname("HONE_WORKER_MEMORY")
      ->check(CLI::Range(64, 1 << 24));
  app.add_option("--build-cache", flags.build_cache_mib,
                 "MiB of builds to keep for each driver [1024]")
      ->envname("HONE_BUILD_CACHE")
      ->check(CLI::Range(1, 4096));
  app.add_option(
         "--background-share", flags.background_percent,
         "The percentage of each device's time that background tuning may take; 0 turns it off [4]")
      ->envname("HONE_BACKGROUND_SHARE")
      ->check(CLI::Range(0.0, 100.0));
  app.add_option("--idle-time", flags.idle_seconds,
                 "Seconds without work after which a device's workers leave [30]")
      ->envname("HONE_IDLE_TIME")
      ->check(CLI::Range(0.0, 86400.0));
  app.add_option("--race-check", flags.race_check,
                 "Whether a winner must first pass hone-counter's race check: on or off [on]")
      ->envname("HONE_RACE_CHECK");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  // Debian's Abseil looks for deadlocks on each of gRPC's locks, which slows every call.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  umask(S_IRWXG | S_IRWXO);  // The socket and the database are for their owner only.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then a full disk.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGTERM);
  sigaddset(&stop_signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);  // Before any thread starts.

  const absl::Status status = Serve(flags, stop_signals);
  if (status.ok()) {
    Log(Severity::kInfo, "stopped");
    return 0;
  }
  Log(Severity::kError, "cannot_start", {{"cause", std::string(status.message())}});
  return 1;
}

}  // namespace
}  // namespace hone

int main(int argc, char** argv) { return hone::Main(argc, argv); }
