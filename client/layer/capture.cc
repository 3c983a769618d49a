#include "client/layer/capture.h"

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "client/layer/buffers.h"
#include "client/layer/queues.h"

namespace hone::layer {
namespace {

using Use = BufferSurvey::Use;

// One launch's buffers hold at most this fraction of the device's memory, since tuning needs
// them there two or three times.
constexpr uint64_t kMemoryShare = 4;
// Beside other captures, a site's later ones get this fraction of that, and leave the rest to first
// ones.
constexpr uint64_t kRetryShare = 4;
// As a site's next_capture, while a launch is being captured and after the last.
constexpr int64_t kNever = INT64_MAX;

struct Unfinished {
  std::mutex mutex;
  std::vector<std::unique_ptr<Capture>> captures;
};

Unfinished& TheUnfinished() {
  static Unfinished& unfinished = *new Unfinished;
  return unfinished;
}

std::atomic<int> unfinished_count = 0;
std::atomic<uint64_t> all_held_bytes = 0;

void PutAside(std::unique_ptr<Capture> capture) {
  const std::scoped_lock lock(TheUnfinished().mutex);
  TheUnfinished().captures.push_back(std::move(capture));
  ++unfinished_count;
}

KernelNotes ReadNotes(const Site& site) {
  const std::string path = session->NotesPath(site.kernel_id);
  std::error_code error;
  const uintmax_t size_bytes = std::filesystem::file_size(path, error);
  std::string bytes(error ? 0 : size_bytes, '\0');
  KernelNotes notes;
  if (ReadAt(path, 0, bytes.data(), bytes.size()) && Decode(bytes, notes)) return notes;
  throw Refusal{"its source could not be saved"};
}

Use UseOf(const ArgumentRecord& buffer) {
  if (buffer.overwritten) return Use::kOverwritten;
  return buffer.read_only ? Use::kRead : Use::kUpdated;
}

// `hone run` changes only the work-groups of kernels that cannot see them, so teeth are enough. A
// recording is edited, and any part of its data may then matter.
bool IsGoodEnough(Grade grade) {
  return grade.has_teeth && (!Recording() || grade.variety == Grade::kMostVariety);
}

}  // namespace

Capture::~Capture() {
  all_held_bytes -= held_bytes_;
  if (number_ == 0) {
    site_.next_capture = 0;
    return;
  }
  if (site_.kept.load().number != number_) {
    Quietly([&] { session->RemoveBuffers(site_, number_, record_.arguments.size()); });
  }
  ++site_.ended_count;
}

std::unique_ptr<Capture> Capture::Begin(Site& site, cl_command_queue queue, cl_kernel kernel,
                                        KernelState& state, const size_t* offset, WaitList after) {
  int64_t due = site.next_capture;
  if (site.launch_count < due || !site.next_capture.compare_exchange_strong(due, kNever)) {
    return nullptr;
  }
  if (!session->HostLives()) {
    site.stage = Stage::kCounted;
    return nullptr;
  }
  std::unique_ptr<Capture> capture(new Capture(site, after));
  std::unique_lock lock(state.mutex);
  const KernelState::Setting setting = state.setting;
  lock.unlock();
  if (offset != nullptr)
    std::copy_n(offset, site.shape.dimensions, capture->record_.offset.begin());
  try {
    capture->record_.arguments =
        DescribeArguments(kernel, state, setting, ReadNotes(site), DeviceOf(queue));
    if (capture->CopyBuffers(queue, setting.arguments)) return capture;
  } catch (const Refusal& refusal) {
    capture->record_.refusal = refusal.reason;
    return capture;
  }
  // A program that is far ahead of the device should not pay for this at every launch.
  const int64_t gap = GapAfterCapture(site.begun_count + 1, capture->size_bytes_);
  capture.reset();
  due = 0;
  if (site.begun_count > 0) site.next_capture.compare_exchange_strong(due, site.launch_count + gap);
  return nullptr;
}

bool Capture::CopyBuffers(cl_command_queue queue, const std::vector<Argument>& arguments) {
  const auto device_bytes =
      Info<cl_ulong>(driver.clGetDeviceInfo, DeviceOf(queue), CL_DEVICE_GLOBAL_MEM_SIZE);
  const uint64_t limit_bytes =
      std::min<uint64_t>(session->board().capture_limit_bytes, device_bytes / kMemoryShare);
  held_bytes_ = size_bytes_ = DescribeBuffers(arguments, limit_bytes, record_.arguments);
  const uint64_t others_bytes = all_held_bytes.fetch_add(held_bytes_);
  const uint64_t room_bytes = site_.begun_count == 0 ? limit_bytes : limit_bytes / kRetryShare;
  if (others_bytes > 0 && others_bytes + held_bytes_ > room_bytes) return false;
  for (size_t k = 0; k < arguments.size(); ++k) {
    const ArgumentRecord& argument = record_.arguments[k];
    if (argument.kind != ArgumentRecord::Kind::kBuffer) continue;
    cl_mem memory = BufferOf(arguments[k]);
    cl_event done = before_.Add(queue, memory, argument.size_bytes, buffers_.size(), after_);
    buffers_.push_back({k, memory});
    surveys_.emplace_back(UseOf(argument));
    if (launch_after_.empty()) launch_after_.assign(after_.events, after_.events + after_.count);
    launch_after_.push_back(done);
  }
  return true;
}

void Capture::CopyOutputs(cl_command_queue queue, bool shared) {
  cl_event launch = launch_.get();
  for (size_t k = 0; k < buffers_.size(); ++k) {
    if (surveys_[k].use() == Use::kRead) continue;
    // Once the launch's event has ended, the program may free the host's memory under a buffer.
    if (shared && UsesHostMemory(buffers_[k].memory)) {
      surveys_[k] = BufferSurvey(Use::kUnseen);
      continue;
    }
    outputs_.Add(queue, buffers_[k].memory, record_.arguments[buffers_[k].argument].size_bytes, k,
                 {1, &launch});
  }
}

WaitList Capture::launch_after() const {
  if (launch_after_.empty()) return after_;
  return {static_cast<cl_uint>(launch_after_.size()), launch_after_.data()};
}

void Capture::Keep(std::unique_ptr<Capture> capture, cl_command_queue queue, cl_event launch,
                   bool shared) {
  Site& site = capture->site_;
  capture->number_ = ++site.begun_count;
  const bool refused = !capture->record_.refusal.empty() || capture->buffers_.empty();
  if (refused && site.ended_count + 1 == capture->number_) return capture->End({});
  if (!refused) {
    driver.clRetainEvent(launch);
    capture->launch_.reset(launch);
    try {
      capture->CopyOutputs(queue, shared);
    } catch (const Refusal&) {
      capture->launch_.reset();
    }
    const int64_t gap = GapAfterCapture(capture->number_, capture->size_bytes_);
    if (gap > 0) site.next_capture = site.launch_count + gap - 1;
  }
  PutAside(std::move(capture));
}

void Capture::SaveFinished(MayBlock may_block) {
  if (unfinished_count == 0) return;
  // The driver is never called under the lock: its callbacks may be launching.
  std::vector<std::unique_ptr<Capture>> captures;
  {
    const std::scoped_lock lock(TheUnfinished().mutex);
    captures.swap(TheUnfinished().captures);
    unfinished_count = 0;
  }
  std::ranges::sort(captures, {}, [](const auto& capture) { return capture->number_; });
  for (std::unique_ptr<Capture>& capture : captures) {
    try {
      if (!capture->Advance(may_block)) PutAside(std::move(capture));
    } catch (const Refusal& refusal) {
      if (!capture->saved_) capture->record_.refusal = refusal.reason;
      capture->End({});
    }
    capture.reset();
  }
}

bool Capture::Advance(MayBlock may_block) {
  if (site_.stage != Stage::kWanted) return true;
  if (site_.ended_count + 1 < number_) return false;
  if (!record_.refusal.empty() || buffers_.empty()) {
    End({});
    return true;
  }
  if (!saved_) {
    const cl_int status = before_.status();
    if (status < CL_COMPLETE && site_.kept.load().number == 0) site_.next_capture = 0;
    if (status != CL_COMPLETE) return status < CL_COMPLETE;
    Save();
    saved_ = true;
    Offer({});  // The program may end before the launch is graded.
  }
  if (launch_ != nullptr && StatusOf(launch_.get()) > CL_COMPLETE) return false;
  if (launch_ != nullptr) outputs_.Await(may_block);
  const cl_int status = launch_ != nullptr ? outputs_.status() : CL_INVALID_EVENT;
  if (status > CL_COMPLETE) return false;
  if (status == CL_COMPLETE) Survey();
  End(status == CL_COMPLETE ? GradeOf(surveys_) : Grade());
  return true;
}

std::string Capture::PathOf(size_t buffer) const {
  return session->BufferPath(site_, number_, buffers_[buffer].argument);
}

void Capture::Save() {
  before_.Read([&](size_t k, uint64_t /*offset*/, std::span<const char> piece) {
    surveys_[k].AddBefore(piece);
    if (Append(PathOf(k), piece.data(), piece.size())) return;
    const std::string cause = std::generic_category().message(errno);
    session->RemoveBuffers(site_, number_, record_.arguments.size());
    throw Refusal{"its buffers could not be saved: " + cause};
  });
}

void Capture::Survey() {
  std::vector<char> before;
  outputs_.Read([&](size_t k, uint64_t offset, std::span<const char> piece) {
    before.resize(piece.size());
    if (!ReadAt(PathOf(k), offset, before.data(), before.size())) {
      throw Refusal{"its buffers could not be read back"};
    }
    surveys_[k].AddAfter(before, piece);
  });
}

void Capture::Offer(Grade grade) {
  Kept kept = site_.kept;
  if (kept.number != 0 && grade <= kept.grade) return;
  if (!std::exchange(offered_, true)) {
    const std::string bytes = Encode(record_);
    Append(session->LaunchPath(site_, number_), bytes.data(), bytes.size());
  }
  // Only `hone` can have come between, to end the site's captures.
  if (kept.is_final != 0 || !site_.kept.compare_exchange_strong(kept, {number_, grade})) return;
  site_.kept_bytes = record_.refusal.empty() ? static_cast<int64_t>(size_bytes_) : 0;
  if (kept.number != number_) session->RemoveBuffers(site_, kept.number, record_.arguments.size());
}

void Capture::End(Grade grade) {
  Offer(grade);
  const bool is_last = !saved_ || launch_ == nullptr || GapAfterCapture(number_, size_bytes_) == 0;
  if (!is_last && !IsGoodEnough(grade)) return;
  Settle(site_);
  session->Ring();
}

}  // namespace hone::layer
