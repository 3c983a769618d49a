#include "client/cpp/refresher.h"

#include <unistd.h>

#include <cstdlib>
#include <map>

#include "client/cpp/errors.h"
#include "runtime/background_thread.h"

namespace hone::library {
namespace {

constexpr std::chrono::milliseconds kRoundInterval(250);
// After 10 s of silence, the daemon no longer counts a process as one of its clients.
constexpr std::chrono::seconds kHeartbeatInterval(3);

// A program may exit without destroying its clients, and a driver that is being unloaded cannot
// build.
struct Running {
  std::mutex mutex;
  std::map<Refresher*, pid_t> processes;
};

Running& AllRunning() {
  static Running& running = *new Running;
  return running;
}

void StopAll() {
  const std::scoped_lock lock(AllRunning().mutex);
  for (const auto& [refresher, process] : std::exchange(AllRunning().processes, {})) {
    if (process == getpid()) refresher->Stop();
  }
}

}  // namespace

Refresher::Refresher(runtime::Device& device, StudyCache& studies, DaemonLink& link,
                     PlanChooser& chooser)
    : device_(device), studies_(studies), link_(link), chooser_(chooser) {}

Refresher::~Refresher() {
  {
    const std::scoped_lock lock(AllRunning().mutex);
    AllRunning().processes.erase(this);
  }
  Stop();
}

void Refresher::Start() {
  std::call_once(started_, [this] {
    // After the first build, so that it runs before the destructors of the compiler's statics.
    [[maybe_unused]] static const int registered = std::atexit(StopAll);
    const std::scoped_lock lock(AllRunning().mutex);
    thread_ = runtime::StartBackgroundThread([this] { Loop(); });
    AllRunning().processes[this] = getpid();
  });
}

void Refresher::Stop() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    link_.CancelCalls();
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void Refresher::Loop() {
  for (bool last = false; !last;) {
    {
      std::unique_lock lock(mutex_);
      last = wake_.wait_for(lock, kRoundInterval, [this] { return stopping_.load(); });
    }
    try {
      Round();
    } catch (const std::exception&) {
      // Such as a lack of memory, which must not end the application from this thread.
    }
  }
}

void Refresher::Round() {
  // A heartbeat also asks after the idle studies, whose plans may have been withdrawn.
  const auto now = std::chrono::steady_clock::now();
  const bool heartbeat = !stopping_ && now - last_heartbeat_ >= kHeartbeatInterval;
  if (heartbeat) last_heartbeat_ = now;
  std::vector<std::shared_ptr<ServedStudy>> used;
  std::vector<v1::TimingReport> reports;
  for (const std::shared_ptr<ServedStudy>& study : studies_.All()) {
    if (std::optional<v1::TimingReport> report = study->TakeReport(device_, heartbeat)) {
      used.push_back(study);
      reports.push_back(*std::move(report));
    }
  }
  if (reports.empty() && !heartbeat) return;
  const absl::StatusOr<v1::ReportTimingsResponse> response = link_.Report(reports);
  if (!response.ok() || response->receipts_size() != std::ssize(used)) return;
  std::vector<ServedStudy*> changed;
  std::vector<ServedStudy*> withdrawn;
  for (int k = 0; k < response->receipts_size(); ++k) {
    const v1::ReportReceipt& receipt = response->receipts(k);
    const bool refused =
        !receipt.has_revision() &&
        receipt.error_code() == static_cast<int>(absl::StatusCode::kFailedPrecondition);
    if (refused || receipt.withdrawn()) {
      withdrawn.push_back(used[k].get());
    } else if (!receipt.has_revision() || receipt.revision() != used[k]->revision()) {
      // Without a revision the daemon may have lost the workload, which asking again mends.
      changed.push_back(used[k].get());
    }
  }
  // The portfolios go first, so that a withdrawn member is not chosen again.
  if (chooser_.ranges() != nullptr && !stopping_ &&
      (heartbeat || !changed.empty() || !withdrawn.empty())) {
    chooser_.ranges()->Refresh();
  }
  for (ServedStudy* study : withdrawn) studies_.Withdraw(*study);
  for (ServedStudy* study : changed) {
    if (!stopping_ && !study->is_frozen()) Refresh(*study);
  }
}

void Refresher::Refresh(ServedStudy& study) {
  const absl::StatusOr<v1::GetBestResponse> answer =
      link_.GetBest(study.selector(), /*may_start_daemon=*/false);
  if (!answer.ok()) return;
  try {
    std::shared_ptr<Executable> next =
        chooser_.Choose(study.selector(), *answer, study.constants() != nullptr);
    if (next == nullptr) return studies_.Withdraw(study);
    if (const std::shared_ptr<Constants>& constants = study.constants())
      TranslatingErrors([&] { next->Prepare(device_, *constants); });
    study.Swap(answer->revision(), std::move(next));
  } catch (const Error&) {
    // It would fail again, so this revision counts as seen.
    study.Swap(answer->revision(), nullptr);
  }
}

}  // namespace hone::library
