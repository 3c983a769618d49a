#include "client/supervisor/supervisor.h"

#include "absl/strings/str_join.h"
#include "client/capture/workload.h"
#include "client/supervisor/child.h"
#include "client/supervisor/environment.h"
#include "core/base/status.h"

namespace hone::supervisor {
namespace {

constexpr const char* kFolderPrefix = ".hone-session-";
constexpr std::chrono::milliseconds kTendInterval(100);

template <typename Record>
std::optional<Record> ReadRecord(const std::string& path) {
  Record record;
  const bool whole = layer::Decode(ReadFile(path, kMaxWorkloadBytes).value_or(""), record);
  return whole ? std::optional(std::move(record)) : std::nullopt;
}

capture::Kernel ReadKernel(const std::string& path) {
  if (auto record = ReadRecord<layer::KernelRecord>(path)) {
    return capture::Kernel::Read(*std::move(record));
  }
  return {.record = {.name = "?"}, .status = Invalid("its source could not be saved")};
}

}  // namespace

absl::StatusOr<std::unique_ptr<Supervisor>> Supervisor::Create(layer::Mode mode,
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
  auto session = made ? layer::LayerSession::Host(folder, mode, capture_limit_bytes) : nullptr;
  if (session == nullptr) {
    const std::string cause = std::generic_category().message(errno);
    if (made) std::filesystem::remove_all(folder, error);
    return absl::FailedPreconditionError(
        absl::StrCat("cannot write in ", place.string(), ": ", cause));
  }
  std::unique_ptr<Supervisor> supervisor(new Supervisor(std::move(session)));
  HONE_ASSIGN_OR_RETURN(supervisor->environment_, LayerEnvironment(supervisor->session()));
  return supervisor;
}

absl::StatusOr<int> Supervisor::Run(const std::vector<std::string>& command, bool stdout_to_stderr,
                                    const std::function<void()>& tend) {
  const layer::Board& board = session_->board();
  const auto start = std::chrono::steady_clock::now();
  HONE_RETURN_IF_ERROR(StartChild(command, environment_, *session_, stdout_to_stderr));
  std::optional<int> status;
  for (std::optional<uint32_t> heard; !status;) {
    if (heard) session_->AwaitRing(*heard, kTendInterval);
    const bool rung = heard != board.bell.load();
    if (rung) heard = board.bell;
    status = PollChild();
    wall_time_ = absl::FromChrono(std::chrono::steady_clock::now() - start);
    if (rung || status) FindNewSites();
    for (layer::Site* site : sites_) {
      if (status && site->stage == layer::Stage::kWanted) layer::Settle(*site);
    }
    tend();
  }
  if (board.process_count == 0) {
    notices_.emplace_back(
        "the layer was never loaded: either the command used no OpenCL, or it brings an ICD loader "
        "that ignores layers. If a script adds that loader to LD_LIBRARY_PATH, start `hone` inside "
        "the script");
  }
  if (board.untracked_count > 0) {
    notices_.push_back(absl::StrCat(board.untracked_count.load(),
                                    " launches are left out: Hone follows about ",
                                    layer::Board::kSiteCount, " kernels and sizes in all"));
  }
  return *status;
}

void Supervisor::FindNewSites() {
  for (size_t k = 0; k < found_.size(); ++k) {
    layer::Site& site = session_->board().sites[k];
    if (found_[k] || site.stage == layer::Stage::kFree) continue;
    if (site.id == site.kernel_id) AddKernel(site.kernel_id);
    found_[k] = kernels_.contains(site.kernel_id);
    if (found_[k]) sites_.push_back(&site);
  }
}

void Supervisor::AddKernel(uint64_t id) {
  const capture::Kernel& kernel = kernels_[id] = ReadKernel(session_->KernelPath(id));
  const std::string notes = Encode(
      layer::KernelNotes{kernel.inlined, kernel.options.all,
                         absl::StrCat(" ", absl::StrJoin(kernel.code.only_assigned, " "), " ")});
  layer::Append(session_->NotesPath(id), notes.data(), notes.size());
}

layer::LaunchRecord Supervisor::ReadLaunch(const layer::Site& site) const {
  return ReadRecord<layer::LaunchRecord>(session_->LaunchPath(site, site.kept.load().number))
      .value_or(layer::LaunchRecord{.refusal = "its arguments could not be saved"});
}

void Supervisor::Discard(const layer::Site& site) const {
  session_->RemoveBuffers(site, site.kept.load().number, ReadLaunch(site).arguments.size());
}

absl::StatusOr<Bundle> Supervisor::TakeWorkload(const layer::Site& site,
                                                const capture::Kernel& kernel) const {
  const layer::LaunchRecord launch = ReadLaunch(site);
  const auto read = [&](size_t argument) {
    return ReadFile(session_->BufferPath(site, site.kept.load().number, argument),
                    kMaxWorkloadBytes);
  };
  absl::StatusOr<Bundle> bundle =
      capture::MakeWorkload(kernel, site.shape, launch, read, session_->board().mode);
  Discard(site);
  return bundle;
}

void Supervisor::RemoveFolder() const {
  std::error_code ignored;
  std::filesystem::remove_all(session_->folder(), ignored);
}

}  // namespace hone::supervisor
