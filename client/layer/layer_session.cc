#include "client/layer/layer_session.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <cerrno>
#include <climits>

#include "client/layer/file_io.h"

namespace hone::layer {
namespace {

// How soon a waiting launch notices that the supervisor has died.
constexpr std::chrono::milliseconds kLivenessInterval(100);

// IsAbandoned finds the sessions that older versions left by this name too.
std::string SharedStatePath(const std::string& folder) { return folder + "/shared_state"; }

// std::atomic's own waiting works within one process only.
void FutexWait(void* word, uint32_t seen, std::chrono::nanoseconds timeout) {
  const timespec limit{timeout.count() / std::nano::den, timeout.count() % std::nano::den};
  syscall(SYS_futex, word, FUTEX_WAIT, seen, &limit, nullptr, 0);
}

void FutexWake(void* word) { syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0); }

}  // namespace

std::unique_ptr<LayerSession> LayerSession::Map(const std::string& folder, const Descriptor& file) {
  void* const memory =
      mmap(nullptr, sizeof(SharedState), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) return nullptr;
  return std::unique_ptr<LayerSession>(new LayerSession(folder, static_cast<SharedState*>(memory)));
}

std::unique_ptr<LayerSession> LayerSession::Create(const std::string& folder, SessionMode mode,
                                                   int64_t capture_limit_bytes) {
  Descriptor file(
      open(SharedStatePath(folder).c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file.valid() || flock(file.get(), LOCK_EX) != 0 || !MayGrowTo(sizeof(SharedState)))
    return nullptr;
  // Allocate the whole file now. On a full disk, touching a hole would raise SIGBUS in the program.
  errno = posix_fallocate(file.get(), 0, sizeof(SharedState));
  std::unique_ptr<LayerSession> session = errno == 0 ? Map(folder, file) : nullptr;
  if (session == nullptr) return nullptr;
  session->lock_ = std::move(file);
  session->shared().mode = mode;
  session->shared().capture_limit_bytes = capture_limit_bytes;
  return session;
}

std::unique_ptr<LayerSession> LayerSession::Join(const std::string& folder) {
  const Descriptor file(open(SharedStatePath(folder).c_str(), O_RDWR | O_CLOEXEC));
  if (!file.valid() || lseek(file.get(), 0, SEEK_END) != sizeof(SharedState)) return nullptr;
  std::unique_ptr<LayerSession> session = Map(folder, file);
  if (session == nullptr || !session->SupervisorIsAlive()) return nullptr;
  SharedState& shared = session->shared();
  shared.processes[shared.process_count++ % shared.processes.size()] = getpid();
  return session;
}

bool LayerSession::IsAbandoned(const std::string& folder) {
  // A supervisor takes the lock before it sizes the file, so a new session never looks abandoned.
  const Descriptor file(open(SharedStatePath(folder).c_str(), O_RDONLY | O_CLOEXEC));
  return file.valid() && lseek(file.get(), 0, SEEK_END) > 0 &&
         flock(file.get(), LOCK_SH | LOCK_NB) == 0;
}

LayerSession::~LayerSession() { munmap(shared_, sizeof(SharedState)); }

std::string LayerSession::KernelPath(uint64_t kernel_id) const {
  return folder_ + "/kernel-" + std::to_string(kernel_id);
}

std::string LayerSession::NotesPath(uint64_t kernel_id) const {
  return KernelPath(kernel_id) + "-notes";
}

std::string LayerSession::LaunchPath(const LaunchSlot& slot, uint32_t number) const {
  return folder_ + "/launch-" + std::to_string(slot.id) + "-" + std::to_string(number);
}

std::string LayerSession::BufferPath(const LaunchSlot& slot, uint32_t number,
                                     size_t argument) const {
  return LaunchPath(slot, number) + "-" + std::to_string(argument);
}

void LayerSession::RemoveBuffers(const LaunchSlot& slot, uint32_t number,
                                 size_t argument_count) const {
  for (size_t k = 0; k < argument_count; ++k) unlink(BufferPath(slot, number, k).c_str());
}

bool LayerSession::SupervisorIsAlive() const {
  const Descriptor file(open(SharedStatePath(folder_).c_str(), O_RDONLY | O_CLOEXEC));
  return file.valid() && flock(file.get(), LOCK_SH | LOCK_NB) != 0;
}

void LayerSession::WakeSupervisor() const {
  ++shared_->wake_count;
  FutexWake(&shared_->wake_count);
}

void LayerSession::AwaitWake(uint32_t seen, std::chrono::nanoseconds timeout) const {
  FutexWait(&shared_->wake_count, seen, timeout);
}

void LayerSession::Decide(LaunchSlot& slot, SlotStage stage) {
  SlotStage undecided = SlotStage::kUndecided;
  if (slot.stage.compare_exchange_strong(undecided, stage)) FutexWake(&slot.stage);
}

bool LayerSession::AwaitDecision(LaunchSlot& slot, std::chrono::nanoseconds timeout) const {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  for (SlotStage stage = slot.stage; stage <= SlotStage::kUndecided; stage = slot.stage) {
    if (std::chrono::steady_clock::now() > deadline || !SupervisorIsAlive()) return false;
    FutexWait(&slot.stage, static_cast<uint32_t>(stage), kLivenessInterval);
  }
  return true;
}

}  // namespace hone::layer
