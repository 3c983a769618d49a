#include "client/supervisor/supervisor.h"

#include <array>
#include <cstdio>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "client/capture/datasets.h"
#include "client/capture/workload.h"
#include "client/layer/datasets.h"
#include "client/layer/file_io.h"
#include "client/supervisor/child.h"
#include "client/supervisor/known_binaries.h"
#include "core/base/environment.h"
#include "core/base/home.h"
#include "core/base/status.h"
#include "core/base/steady_clock.h"
#include "core/workload/files.h"

namespace hone::supervisor {
namespace {

constexpr const char* kFolderPrefix = ".hone-session-";
constexpr std::chrono::milliseconds kPollInterval(100);

namespace fs = std::filesystem;

constexpr const char* kLoaderName = "libOpenCL.so.1";
constexpr const char* kLayersVariable = "OPENCL_LAYERS";
constexpr int64_t kLargestLoaderBytes = 64 << 20;

// Returns the path of the ICD loader that a program would get, or "". This asks the dynamic linker,
// because dlopen would follow `hone`'s own search path to the bundled loader.
std::string HostLoader() {
  const std::unique_ptr<FILE, int (*)(FILE*)> listing(
      popen("LD_TRACE_LOADED_OBJECTS=1 LD_PRELOAD=libOpenCL.so.1 /bin/sh 2>&1 </dev/null", "r"),
      pclose);
  const std::string opening = absl::StrCat(kLoaderName, " => ");
  for (std::array<char, 4096> buffer{};
       listing != nullptr && std::fgets(buffer.data(), buffer.size(), listing.get()) != nullptr;) {
    const std::string line = buffer.data();
    if (!absl::StrContains(line, opening)) continue;
    const size_t start = line.find(opening) + opening.size();
    return line.substr(start, line.rfind(" (") - start);
  }
  return "";
}

// Under another `hone`, the loader found is that one's adapter. Returns the real loader behind it.
fs::path BehindAdapter(const fs::path& loader) {
  std::error_code error;
  const fs::path behind = fs::read_symlink(loader.parent_path() / layer::kHostLoaderName, error);
  return error ? loader : behind;
}

// Whether the loader ignores layers and can work behind the adapter. It needs all the layer's
// calls, the newest being from OpenCL 2.1. It is loaded through a link, so it must not use $ORIGIN.
bool NeedsAdapter(const fs::path& loader) {
  const std::string content = ReadFile(loader, kLargestLoaderBytes).value_or("");
  return !absl::StrContains(content, kLayersVariable) && absl::StrContains(content, "OPENCL_2.1") &&
         !absl::StrContains(content, "$ORIGIN");
}

// Makes a folder for the front of LD_LIBRARY_PATH, in which the loader's names lead to the adapter.
void LinkAdapter(const fs::path& folder, const fs::path& libraries, const fs::path& loader) {
  std::error_code error;
  fs::create_directory(folder, error);
  fs::create_symlink(fs::absolute(loader, error), folder / layer::kHostLoaderName, error);
  fs::create_symlink(libraries / layer::kLayerName, folder / layer::kLayerName, error);
  for (const char* name : {kLoaderName, "libOpenCL.so"}) {
    if (!fs::equivalent(loader, loader.parent_path() / name, error)) continue;
    fs::create_symlink(libraries / "libhone_adapter.so", folder / name, error);
  }
}

std::string JoinPaths(const std::string& first, const std::string& second) {
  return absl::StrCat(first, first.empty() || second.empty() ? "" : ":", second);
}

// This process's environment, changed so that a program loads the layer and joins the session.
// Where the host's ICD loader ignores layers, the adapter takes its place.
absl::StatusOr<std::vector<std::string>> LayerEnvironment(const layer::LayerSession& session) {
  const fs::path libraries = ProgramFolder().parent_path() / "lib" / "hone";
  const std::string layer = libraries / layer::kLayerName;
  std::error_code error;
  if (!fs::exists(layer, error)) {
    return FailedPrecondition("Hone's layer is missing: ", layer);
  }
  if (absl::StrContains(layer, ":")) {
    return FailedPrecondition(kLayersVariable, " cannot name ", layer,
                              "; move Hone to a path without a \":\"");
  }
  Variables variables = OwnVariables();
  variables[layer::kSessionVariable] = session.folder();
  // The last layer is the nearest to the program.
  variables[kLayersVariable] = JoinPaths(variables[kLayersVariable], layer);

  if (const fs::path loader = BehindAdapter(HostLoader()); NeedsAdapter(loader)) {
    const fs::path folder = fs::path(session.folder()) / "loader";
    if (folder.string().find_first_of(":;$") != std::string::npos) {
      return FailedPrecondition(
          "the ICD loader needs Hone's adapter, but LD_LIBRARY_PATH cannot name a folder in ",
          folder.parent_path().parent_path().string(),
          "; choose a path without \":\", \";\" or \"$\"");
    }
    LinkAdapter(folder, libraries, loader);
    variables["LD_LIBRARY_PATH"] = JoinPaths(folder, variables["LD_LIBRARY_PATH"]);
  }
  return ToEnvironment(variables);
}

// The numbers of the captures that the slot has kept, with the best one first.
std::vector<uint32_t> KeptCaptures(const layer::LaunchSlot& slot) {
  std::vector<uint32_t> numbers = {slot.best_capture.load().number};
  for (const uint32_t number : slot.datasets) {
    if (number != 0 && number != numbers[0]) numbers.push_back(number);
  }
  return numbers;
}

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
  ShareKnownBinaries(*session);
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
  KeepNewBinaries(*session_);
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

capture::CapturedLaunch Supervisor::ReadLaunch(const layer::LaunchSlot& slot,
                                               uint32_t number) const {
  return {layer::ReadRecord<layer::LaunchRecord>(session_->LaunchPath(slot, number))
              .value_or(layer::LaunchRecord{.refusal = "its arguments could not be saved"}),
          [this, &slot, number](size_t argument) {
            return ReadFile(session_->BufferPath(slot, number, argument), kMaxWorkloadBytes);
          }};
}

std::vector<capture::CapturedLaunch> Supervisor::KeptLaunches(const layer::LaunchSlot& slot) const {
  std::vector<capture::CapturedLaunch> launches;
  for (const uint32_t number : KeptCaptures(slot)) launches.push_back(ReadLaunch(slot, number));
  return launches;
}

std::vector<std::string> Supervisor::FrozenScalars(const layer::LaunchSlot& slot) const {
  return capture::FrozenScalars(KeptLaunches(slot), layer::VariedScalars(*session_, slot));
}

void Supervisor::DiscardCapture(const layer::LaunchSlot& slot) const {
  for (const uint32_t number : KeptCaptures(slot))
    session_->RemoveBuffers(slot, number, ReadLaunch(slot, number).record.arguments.size());
}

absl::StatusOr<Bundle> Supervisor::TakeWorkload(const layer::LaunchSlot& slot,
                                                const capture::Kernel& kernel,
                                                const std::vector<std::string>& frozen) const {
  absl::StatusOr<Bundle> bundle =
      capture::MakeWorkload(kernel, slot.shape, capture::ChooseDatasets(KeptLaunches(slot)),
                            session_->shared().mode, frozen);
  DiscardCapture(slot);
  return bundle;
}

void Supervisor::RemoveFolder() const {
  std::error_code ignored;
  std::filesystem::remove_all(session_->folder(), ignored);
}

}  // namespace hone::supervisor
