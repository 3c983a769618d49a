#include "client/supervisor/supervisor.h"

#include "absl/strings/str_join.h"
#include "client/capture/workload.h"
#include "client/layer/file_io.h"
#include "client/supervisor/child.h"
#include "client/supervisor/environment.h"
#include "core/base/status.h"
#include "core/base/steady_clock.h"

namespace hone::supervisor {
namespace {

constexpr const char* kFolderPrefix = ".hone-session-";
constexpr std::chrono::milliseconds kPollInterval(100);

capture::Kernel ReadKernel(const std::string& path) {
  if (auto record = layer::ReadRecord<layer::KernelRecord>(path)) {
    return capture::Kernel::Read(*std::move(record));
  }
  return {.record = {.name = "?"}, .status = Invalid("its source could not be saved")};
}

}  // namespace

absl::StatusOr<std::unique_ptr<Supervisor>> Supervisor::Create(layer::SessionMode mode,
                                                               const std::filesystem::path& place,
                                                               int64_t capture_limit_bytes) {
  std::error_code error;
  for (const std::filesystem::path& other : std::filesystem::directory_iterator(place, error)) {
    if (other.filename().string().starts_with(kFolderPrefix) &&
        layer::LayerSession::IsAbandoned(other)) {
      std::filesystem::remove_all(other, error);
    }
  }
  std::string folder =
      std::filesystem::absolute(place, error) / absl::StrCat(kFolderPrefix, "XXXXXX");
  const bool made = mkdtemp(folder.data()) != nullptr;
  auto session = made ? layer::LayerSession::Create(folder, mode, capture_limit_bytes) : nullptr;
  if (session == nullptr) {
    const std::string cause = std::generic_category().message(errno);
    if (made) std::filesystem::remove_all(folder, error);
    return FailedPrecondition("cannot write in ", place.string(), ": ", cause);
  }
  std::unique_ptr<Supervisor> supervisor(new Supervisor(std::move(session)));
  HONE_ASSIGN_OR_RETURN(supervisor->environment_, LayerEnvironment(supervisor->session()));
  return supervisor;
}

absl::StatusOr<int> Supervisor::Run(const std::vector<std::string>& command, bool stdout_to_stderr,
                                    const std::function<void()>& on_poll) {
  const layer::SharedState& shared = session_->shared();
  const absl::Duration start = SteadyClock();
  HONE_RETURN_IF_ERROR(StartChild(command, environment_, *session_, stdout_to_stderr));
  std::optional<int> status;
  while (!status) {
    const uint32_t seen = shared.wake_count;
    status = PollChild();
    Update(SteadyClock() - start, /*has_ended=*/status.has_value());
    on_poll();
    if (!status) session_->AwaitWake(seen, kPollInterval);
  }
  if (shared.process_count == 0) {
    notices_.emplace_back(
        "the layer was never loaded: either the command used no OpenCL, or it brings an ICD loader "
        "that ignores layers. If a script adds that loader to LD_LIBRARY_PATH, start `hone` inside "
        "the script");
  }
  if (shared.untracked_count > 0) {
    notices_.push_back(absl::StrCat(shared.untracked_count.load(),
                                    " launches are left out: Hone follows about ",
                                    layer::SharedState::kSlotCount, " kernels and sizes in all"));
  }
  return *status;
}

void Supervisor::Update(absl::Duration wall_time, bool has_ended) {
  wall_time_ = wall_time;
  for (size_t k = 0; k < found_.size(); ++k) {
    layer::LaunchSlot& slot = session_->shared().slots[k];
    if (found_[k] || slot.stage == layer::SlotStage::kFree) continue;
    if (slot.id == slot.kernel_id) AddKernel(slot.kernel_id);
    found_[k] = kernels_.contains(slot.kernel_id);
    if (found_[k]) slots_.push_back(&slot);
  }
  for (layer::LaunchSlot* slot : slots_) {
    if (has_ended && slot->stage == layer::SlotStage::kCapturing) layer::FinishCapturing(*slot);
  }
}

void Supervisor::AddKernel(uint64_t id) {
  const capture::Kernel& kernel = kernels_[id] = ReadKernel(session_->KernelPath(id));
  const std::string notes = Encode(
      layer::KernelNotes{kernel.inlined, kernel.options.all,
                         absl::StrCat(" ", absl::StrJoin(kernel.code.only_assigned, " "), " ")});
  layer::AppendToFile(session_->NotesPath(id), notes);
}

layer::LaunchRecord Supervisor::ReadLaunch(const layer::LaunchSlot& slot) const {
  return layer::ReadRecord<layer::LaunchRecord>(
             session_->LaunchPath(slot, slot.best_capture.load().number))
      .value_or(layer::LaunchRecord{.refusal = "its arguments could not be saved"});
}

void Supervisor::DiscardCapture(const layer::LaunchSlot& slot) const {
  session_->RemoveBuffers(slot, slot.best_capture.load().number, ReadLaunch(slot).arguments.size());
}

absl::StatusOr<Bundle> Supervisor::TakeWorkload(const layer::LaunchSlot& slot,
                                                const capture::Kernel& kernel) const {
  const layer::LaunchRecord launch = ReadLaunch(slot);
  const auto read = [&](size_t argument) {
    return ReadFile(session_->BufferPath(slot, slot.best_capture.load().number, argument),
                    kMaxWorkloadBytes);
  };
  absl::StatusOr<Bundle> bundle =
      capture::MakeWorkload(kernel, slot.shape, launch, read, session_->shared().mode);
  DiscardCapture(slot);
  return bundle;
}

void Supervisor::RemoveFolder() const {
  std::error_code ignored;
  std::filesystem::remove_all(session_->folder(), ignored);
}

}  // namespace hone::supervisor
