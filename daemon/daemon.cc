#include "daemon/daemon.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <memory>

#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "core/base/durations.h"
#include "core/base/log.h"
#include "core/base/periodic.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "daemon/fleet/fleet.h"
#include "daemon/pool/device_finder.h"
#include "daemon/pool/driver_cache.h"
#include "daemon/pool/worker_device_provider.h"
#include "daemon/pool/worker_setup.h"
#include "daemon/service/metrics.h"
#include "daemon/service/server.h"
#include "daemon/store/retention.h"

namespace hone {
namespace {

constexpr std::chrono::minutes kTrimInterval(1);
constexpr std::chrono::milliseconds kWatchInterval(250);
constexpr std::chrono::milliseconds kJobFlushInterval(250);

// Without one of `files` the daemon cannot be reached, or loses what it stores. So this then sets
// `lost` and stops the daemon, and the next command starts a new one.
std::jthread StopIfFilesGo(std::vector<FileIdentity> files, std::atomic<bool>& lost) {
  return RunPeriodically(
      kWatchInterval, kWatchInterval, [files = std::move(files), &lost](const auto&) {
        const auto gone = std::ranges::find_if_not(files, &FileIdentity::IsStillThere);
        if (gone == files.end() || lost.exchange(true)) return;
        Log(Severity::kError, "file_removed", {{"path", ValidUtf8(gone->path())}});
        kill(getpid(), SIGTERM);
      });
}

// Deletes old data a minute after the start, and then daily.
std::jthread SweepPeriodically(Database& database, Catalog& catalog) {
  return RunPeriodically(std::chrono::minutes(1), std::chrono::hours(24), [&](const auto& stop) {
    const WorkloadUsage usage{catalog.BuiltIn(), catalog.TakeUsedIds()};
    if (const absl::Status status = Sweep(database, usage, absl::Now(), stop); !status.ok()) {
      Log(Severity::kWarning, "sweep_failed", {{"cause", std::string(status.message())}});
    }
  });
}

void ForgetInterruptedTrials(ResultStore& results) {
  // On a full disk the trials cannot be deleted, but nothing reads them and the daemon still
  // answers.
  for (const std::string& candidate :
       results.DeleteUnfinishedTrials().value_or(std::vector<std::string>())) {
    Log(Severity::kWarning, "trial_was_interrupted", {{"candidate", candidate}});
  }
}

// Returns null if the daemon is not part of a fleet.
absl::StatusOr<std::unique_ptr<Fleet>> StartFleet(const Settings& settings, Database& database,
                                                  ResultStore& results) {
  if (settings.fleet.empty()) return nullptr;
  return Fleet::Start({.urls = absl::StrJoin(settings.fleet, ","),
                       .credentials = settings.fleet_credentials,
                       .ca = settings.fleet_ca,
                       .cert = settings.fleet_cert,
                       .key = settings.fleet_key,
                       .replicas = settings.fleet_replicas},
                      database, results);
}

v1::GetStatusResponse FixedStatus(const Home& home, const Endpoints& endpoints,
                                  const Sandbox& sandbox) {
  v1::GetStatusResponse status;
  status.set_version(HONE_VERSION);
  status.set_process_id(getpid());
  *status.mutable_start_time() = ToProto(absl::Now());
  status.set_home(ValidUtf8(home.path()));
  for (const Listener& listener : endpoints.listeners)
    status.add_addresses(ValidUtf8(listener.address));
  for (const v1::Protection& protection : sandbox.Protections()) {
    *status.add_protections() = protection;
  }
  return status;
}

void LogStart(const v1::GetStatusResponse& status) {
  std::vector<std::string> active;
  for (const v1::Protection& protection : status.protections()) {
    if (protection.active()) active.push_back(protection.name());
  }
  Log(Severity::kInfo, "started",
      {{"version", status.version()},
       {"pid", int64_t{status.process_id()}},
       {"addresses", absl::StrJoin(status.addresses(), " ")},
       {"protections", absl::StrJoin(active, " ")}});
}

}  // namespace

absl::Status RunDaemon(const Settings& settings, const std::function<void()>& await_stop) {
  HONE_ASSIGN_OR_RETURN(const Home home, Home::Open());
  HONE_ASSIGN_OR_RETURN(const Descriptor lock, home.Lock());
  const WorkerSettings workers = SetUpWorkers(settings, home);
  std::ignore = chdir("/");  // The daemon must not keep a user's folder in use.
  HONE_ASSIGN_OR_RETURN(const std::unique_ptr<Database> database, Database::Open(home.database()));
  ResultStore results(*database);
  ForgetInterruptedTrials(results);
  HONE_ASSIGN_OR_RETURN(const std::unique_ptr<Fleet> fleet,
                        StartFleet(settings, *database, results));

  std::stop_source stopping;
  WorkloadStore workloads(*database);
  DeviceFinder finder(workers);
  DeviceList devices([&] { return finder.Find(stopping.get_token()); });
  Catalog catalog(workloads, devices, ProgramFolder() / "../share/hone/kernels");

  Binaries binaries([&](const v1::Device& device, const v1::Plan& plan) {
    return CompileInNewWorker(workers, device, plan, stopping.get_token());
  });
  RecentClients clients;
  Callers callers;
  const auto make_provider = [&](const v1::Device& device) {
    TrimDriverCache(home.cache(), settings.build_cache_mib << 20);
    return std::make_unique<WorkerDeviceProvider>(
        workers, device, settings.builders > 0 ? settings.builders : BuilderCount(device), clients,
        callers);
  };
  JobStore jobs(*database);
  ExplanationStore explanations(*database);
  SchedulerSetup setup{
      .jobs = jobs,
      .results = results,
      .explanations = explanations,
      .find_study = [&](const v1::StudySelector& study) { return catalog.FindStudy(study); },
      .make_provider = make_provider,
      .background_share = settings.background_percent.value_or(kUsualBackgroundPercent) / 100,
      .share_follows_stake = !settings.background_percent,
      .idle_time = absl::Seconds(settings.idle_seconds),
      .has_caller = [&](const std::string& workload) { return callers.Find(workload) != nullptr; }};
  if (fleet) setup.join_peers = [&](const Study& study) { return fleet->Join(study); };
  Scheduler scheduler(setup);
  HONE_RETURN_IF_ERROR(scheduler.Resume());
  // Queries queue background jobs without storing them, since a write may wait for an import.
  const std::jthread job_flusher = RunPeriodically(
      kJobFlushInterval, kJobFlushInterval, [&](const auto&) { jobs.Flush().IgnoreError(); });
  const std::jthread sweeper = SweepPeriodically(*database, catalog);
  const std::jthread trimmer = RunPeriodically(kTrimInterval, kTrimInterval, [&](const auto&) {
    if (scheduler.List(/*with_ended=*/false).value_or(std::vector<v1::Job>()).empty()) return;
    TrimDriverCache(home.cache(), settings.build_cache_mib << 20, /*spared=*/kTrimInterval);
  });
  const auto queue_check = [&](const Study& study) {
    scheduler.NoteUse(StudyNeeds(study, /*check=*/true, /*search=*/false), absl::ZeroDuration());
  };
  const std::jthread watcher = fleet ? fleet->Watch(setup.find_study, queue_check) : std::jthread();

  Handlers handlers(catalog, devices, results, explanations, scheduler, callers, binaries);
  Queries queries(catalog, results, scheduler, clients, binaries);
  ExportHandlers exports(catalog, *database, results, binaries, home.path());
  Refusals refusals;
  StatusReporter reporter{.database_file = home.database(),
                          .results = results,
                          .devices = devices,
                          .scheduler = scheduler,
                          .explanations = explanations,
                          .queries = queries.tally(),
                          .refusals = refusals,
                          .worker_restarts = *workers.restart_count};
  if (fleet) reporter.fleet_status = [&] { return fleet->Status(); };
  std::optional<MetricsServer> metrics;
  if (!settings.metrics.empty()) {
    HONE_ASSIGN_OR_RETURN(metrics, MetricsServer::Listen(settings.metrics));
  }
  HONE_ASSIGN_OR_RETURN(Endpoints endpoints, OpenEndpoints(settings, home));
  reporter.constants = FixedStatus(home, endpoints, workers.sandbox);
  if (metrics) {
    reporter.constants.set_metrics_url(metrics->url());
    metrics->Publish(reporter);
  }
  std::vector<FileIdentity> needed = {FileIdentity(home.database()), FileIdentity(home.lock())};
  for (const Listener& listener : endpoints.listeners) {
    if (!listener.is_tcp) needed.push_back(listener.file);
  }
  Doctor doctor(settings, workers, devices, home.path(),
                endpoints.tls ? endpoints.tls->expiry : absl::InfiniteFuture(),
                stopping.get_token());
  const ServiceParts parts{
      handlers, queries, exports, reporter, doctor, refusals, [] { kill(getpid(), SIGTERM); }};
  std::atomic<bool> lost = false;
  HONE_RETURN_IF_ERROR(Serve(std::move(endpoints), parts, [&] {
    LogStart(reporter.constants);
    {
      const std::jthread watch = StopIfFilesGo(std::move(needed), lost);
      await_stop();
    }
    Log(Severity::kInfo, "stopping");
    stopping.request_stop();
    scheduler.Shutdown();
  }));
  return lost ? absl::AbortedError("one of its files was removed or replaced") : absl::OkStatus();
}

}  // namespace hone
