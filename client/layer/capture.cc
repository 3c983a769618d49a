#include "client/layer/capture.h"

#include <algorithm>
#include <map>
#include <system_error>

#include "client/layer/arguments.h"
#include "client/layer/datasets.h"
#include "client/layer/file_io.h"
#include "client/layer/hooks.h"

namespace hone::layer {
namespace {

// A captured launch may use a quarter of the device's memory, since tuning needs two or three
// copies of its buffers.
constexpr uint64_t kDeviceMemoryDivisor = 4;
// While other captures are pending, a slot's repeated captures may use only a quarter of the
// capture limit. The rest is left for other slots' first captures.
constexpr uint64_t kRetryDivisor = 4;
// The value of next_capture while a launch is being captured, and after the last capture.
constexpr int64_t kNever = INT64_MAX;

struct PendingCaptures {
  std::mutex mutex;
  std::vector<std::unique_ptr<Capture>> captures;
};

PendingCaptures& Pending() {
  static PendingCaptures& pending = *new PendingCaptures;
  return pending;
}

std::atomic<int> pending_count = 0;
std::atomic<uint64_t> all_held_bytes = 0;

void AddPending(std::unique_ptr<Capture> capture) {
  const std::scoped_lock lock(Pending().mutex);
  Pending().captures.push_back(std::move(capture));
  ++pending_count;
}

struct DatasetWatches {
  std::mutex mutex;
  std::map<const LaunchSlot*, DatasetWatch> by_slot;
};

DatasetWatches& Watches() {
  static DatasetWatches& watches = *new DatasetWatches;
  return watches;
}

// Gives `use` this process's watch over the slot.
auto WithWatch(const LaunchSlot& slot, const auto& use) {
  const std::scoped_lock lock(Watches().mutex);
  return use(Watches().by_slot[&slot]);
}

// Returns whether a scheduled capture is due, and if so keeps other threads from beginning it.
bool ClaimScheduled(LaunchSlot& slot) {
  int64_t due = slot.next_capture;
  return slot.launch_count >= due && !slot.has_ended_schedule &&
         slot.next_capture.compare_exchange_strong(due, kNever);
}

uint64_t HashOnto(uint64_t hash, std::string_view bytes) {
  return hash * 0x9E3779B97F4A7C15 + std::hash<std::string_view>()(bytes);
}

BufferUse UseOf(const ArgumentRecord& buffer) {
  if (buffer.overwritten) return BufferUse::kOverwritten;
  return buffer.read_only ? BufferUse::kRead : BufferUse::kUpdated;
}

// `hone run` only resizes work-groups that the kernel cannot observe, so checkable data is enough.
// A recorded workload is edited by hand, and then any part of its data may matter.
bool IsGoodEnough(CaptureGrade grade) {
  return grade.is_checkable && (!IsRecording() || grade.variety == CaptureGrade::kMostVariety);
}

}  // namespace

Capture::~Capture() {
  all_held_bytes -= size_bytes_;
  if (number_ == 0) {
    if (is_scheduled_) slot_.next_capture = 0;
    return;
  }
  if (slot_.best_capture.load().number != number_) IgnoreExceptions([&] { Discard(number_); });
  ++slot_.ended_count;
}

std::unique_ptr<Capture> Capture::Begin(LaunchSlot& slot, cl_command_queue queue, cl_kernel kernel,
                                        KernelState& state, const size_t* offset, WaitList after) {
  const bool is_scheduled = ClaimScheduled(slot);
  if (!is_scheduled && !(IsRecording() && slot.begun_count > 0)) return nullptr;
  std::unique_ptr<Capture> capture(new Capture(slot, after, is_scheduled));
  std::unique_lock lock(state.mutex);
  const KernelState::Bindings bindings = state.bindings;
  lock.unlock();
  const auto is_wanted = [&](DatasetWatch& watch) {
    for (const size_t position : watch.NoteLaunch(bindings.arguments))
      NoteVariedScalar(*session, slot, position);
    const bool has_new_scalar = watch.HasNewScalar(bindings.arguments);
    return is_scheduled || ((has_new_scalar || watch.IsDue(slot.launch_count)) &&
                            HasRoomForDataset(*session, slot, has_new_scalar));
  };
  if (IsRecording() && !WithWatch(slot, is_wanted)) return nullptr;
  if (!session->SupervisorIsAlive()) {
    slot.stage = SlotStage::kCountOnly;
    return nullptr;
  }
  if (offset != nullptr)
    std::copy_n(offset, slot.shape.dimensions, capture->record_.offset.begin());
  const bool has_started = capture->Start(queue, kernel, state, bindings);
  if (IsRecording()) {
    WithWatch(slot, [&](DatasetWatch& watch) {
      watch.NoteCapture(slot.launch_count, bindings.arguments, capture->record_,
                        capture->size_bytes_);
    });
  }
  if (has_started) return capture;
  if (!is_scheduled) return nullptr;
  // Other captures hold too much memory. Postpone this slot's, so that a program that is far ahead
  // of the device does not pay for an attempt at every launch.
  const int64_t gap = GapAfterCapture(slot.scheduled_count + 1, capture->size_bytes_);
  capture.reset();
  int64_t due = 0;
  if (slot.begun_count > 0) slot.next_capture.compare_exchange_strong(due, slot.launch_count + gap);
  return nullptr;
}

bool Capture::Start(cl_command_queue queue, cl_kernel kernel, const KernelState& state,
                    const KernelState::Bindings& bindings) {
  try {
    const auto notes = ReadRecord<KernelNotes>(session->NotesPath(slot_.kernel_id));
    if (!notes) throw CaptureRefusal{"its source could not be saved"};
    record_.arguments = DescribeArguments(kernel, state, bindings, *notes, DeviceOf(queue));
    return CopyBuffers(queue, bindings.arguments);
  } catch (const CaptureRefusal& refusal) {
    record_.refusal = refusal.reason;
    return true;
  }
}

bool Capture::CopyBuffers(cl_command_queue queue, const std::vector<ArgumentValue>& arguments) {
  const auto device_bytes =
      Info<cl_ulong>(driver.clGetDeviceInfo, DeviceOf(queue), CL_DEVICE_GLOBAL_MEM_SIZE);
  const uint64_t limit_bytes = std::min<uint64_t>(session->shared().capture_limit_bytes,
                                                  device_bytes / kDeviceMemoryDivisor);
  size_bytes_ = DescribeBuffers(arguments, limit_bytes, record_.arguments);
  const uint64_t others_bytes = all_held_bytes.fetch_add(size_bytes_);
  const uint64_t room_bytes = slot_.begun_count == 0 ? limit_bytes : limit_bytes / kRetryDivisor;
  if (others_bytes > 0 && others_bytes + size_bytes_ > room_bytes) return false;
  for (size_t k = 0; k < arguments.size(); ++k) {
    const ArgumentRecord& argument = record_.arguments[k];
    if (argument.kind != ArgumentRecord::Kind::kBuffer) continue;
    cl_mem memory = BufferOf(arguments[k]);
    cl_event done = before_.Add(queue, memory, argument, buffers_.size(), after_);
    buffers_.push_back({k, memory});
    surveys_.emplace_back(UseOf(argument));
    if (launch_after_.empty()) launch_after_.assign(after_.events, after_.events + after_.count);
    launch_after_.push_back(done);
  }
  return true;
}

void Capture::CopyOutputs(cl_command_queue queue, bool event_is_shared) {
  cl_event launch = launch_.get();
  for (size_t k = 0; k < buffers_.size(); ++k) {
    if (surveys_[k].use() == BufferUse::kRead) continue;
    // Once the launch's event has ended, the program may free the host's memory under a buffer.
    if (event_is_shared && UsesHostMemory(buffers_[k].memory)) {
      surveys_[k] = BufferSurvey(BufferUse::kUnseen);
      continue;
    }
    outputs_.Add(queue, buffers_[k].memory, record_.arguments[buffers_[k].argument], k,
                 {1, &launch});
  }
}

WaitList Capture::launch_after() const {
  if (launch_after_.empty()) return after_;
  return {static_cast<cl_uint>(launch_after_.size()), launch_after_.data()};
}

void Capture::Submit(std::unique_ptr<Capture> capture, cl_command_queue queue, cl_event launch,
                     bool event_is_shared) {
  LaunchSlot& slot = capture->slot_;
  capture->number_ = ++slot.begun_count;
  const bool refused = !capture->record_.refusal.empty() || capture->buffers_.empty();
  if (refused && slot.ended_count + 1 == capture->number_) return capture->Finish({});
  if (!refused) {
    driver.clRetainEvent(launch);
    capture->launch_.reset(launch);
    try {
      capture->CopyOutputs(queue, event_is_shared);
    } catch (const CaptureRefusal&) {
      capture->launch_.reset();
    }
    if (capture->is_scheduled_)
      capture->gap_ = GapAfterCapture(++slot.scheduled_count, capture->size_bytes_);
    if (capture->gap_ > 0) slot.next_capture = slot.launch_count + capture->gap_ - 1;
  }
  AddPending(std::move(capture));
}

void Capture::SaveFinished(MayBlock may_block) {
  if (pending_count == 0) return;
  // The driver must not be called under the lock, because its callbacks may launch kernels.
  std::vector<std::unique_ptr<Capture>> captures;
  {
    const std::scoped_lock lock(Pending().mutex);
    captures.swap(Pending().captures);
    pending_count = 0;
  }
  std::ranges::sort(captures, {}, [](const auto& capture) { return capture->number_; });
  for (std::unique_ptr<Capture>& capture : captures) {
    try {
      if (!capture->Advance(may_block)) AddPending(std::move(capture));
    } catch (const CaptureRefusal& refusal) {
      if (!capture->saved_) capture->record_.refusal = refusal.reason;
      capture->Finish({});
    }
    capture.reset();
  }
}

bool Capture::Advance(MayBlock may_block) {
  if (slot_.stage != SlotStage::kCapturing) return true;
  if (slot_.ended_count + 1 < number_) return false;
  if (!record_.refusal.empty() || buffers_.empty()) {
    Finish({});
    return true;
  }
  if (!saved_) {
    const cl_int status = before_.status();
    if (status < CL_COMPLETE && slot_.best_capture.load().number == 0) slot_.next_capture = 0;
    if (status != CL_COMPLETE) return status < CL_COMPLETE;
    SaveInputs();
    saved_ = true;
    KeepIfBest({});  // The program may end before the launch is graded.
  }
  if (launch_ != nullptr && StatusOf(launch_.get()) > CL_COMPLETE) return false;
  if (launch_ != nullptr) outputs_.Await(may_block);
  const cl_int status = launch_ != nullptr ? outputs_.status() : CL_INVALID_EVENT;
  if (status > CL_COMPLETE) return false;
  if (status == CL_COMPLETE) SurveyOutputs();
  Finish(status == CL_COMPLETE ? GradeOf(surveys_) : CaptureGrade());
  return true;
}

std::string Capture::PathOf(size_t buffer) const {
  return session->BufferPath(slot_, number_, buffers_[buffer].argument);
}

void Capture::SaveInputs() {
  uint64_t& hash = record_.contents_hash;
  for (const ArgumentRecord& argument : record_.arguments) hash = HashOnto(hash, argument.value);
  before_.Consume([&](size_t k, uint64_t /*offset*/, std::span<const char> piece) {
    surveys_[k].AddBefore(piece);
    if (IsRecording() && !record_.arguments[buffers_[k].argument].overwritten)
      hash = HashOnto(hash, {piece.data(), piece.size()});
    if (AppendToFile(PathOf(k), {piece.data(), piece.size()})) return;
    const std::string cause = std::generic_category().message(errno);
    session->RemoveBuffers(slot_, number_, record_.arguments.size());
    throw CaptureRefusal{"its buffers could not be saved: " + cause};
  });
}

void Capture::SurveyOutputs() {
  std::vector<char> before;
  outputs_.Consume([&](size_t k, uint64_t offset, std::span<const char> piece) {
    before.resize(piece.size());
    if (!ReadFileAt(PathOf(k), offset, before.data(), before.size())) {
      throw CaptureRefusal{"its buffers could not be read back"};
    }
    surveys_[k].AddAfter(before, piece);
  });
}

void Capture::WriteRecord() {
  if (std::exchange(record_written_, true)) return;
  AppendToFile(session->LaunchPath(slot_, number_), Encode(record_));
}

void Capture::Discard(uint32_t number) const {
  if (!IsDataset(slot_, number)) session->RemoveBuffers(slot_, number, record_.arguments.size());
}

void Capture::KeepIfBest(CaptureGrade grade) {
  BestCapture best = slot_.best_capture;
  if (best.number != 0 && grade <= best.grade) return;
  WriteRecord();
  // Only the supervisor can change best_capture meanwhile, and only to make it final.
  if (best.is_final != 0 || !slot_.best_capture.compare_exchange_strong(best, {number_, grade}))
    return;
  slot_.best_capture_bytes = record_.refusal.empty() ? static_cast<int64_t>(size_bytes_) : 0;
  if (best.number != number_) Discard(best.number);
}

void Capture::Finish(CaptureGrade grade) {
  KeepIfBest(grade);
  const auto keep = [&](DatasetWatch& watch) {
    if (!KeepAsDataset(*session, slot_, number_, record_, size_bytes_, watch.AddsScalar(record_)))
      return;
    WriteRecord();
    watch.NoteDataset(record_);
  };
  if (IsRecording() && grade.is_checkable) WithWatch(slot_, keep);
  const bool has_failed = !saved_ || launch_ == nullptr;
  if (!IsGoodEnough(grade) && !(is_scheduled_ && (has_failed || gap_ == 0))) return;
  if (IsRecording() && !has_failed) {
    slot_.has_ended_schedule = true;
    return;
  }
  FinishCapturing(slot_);
  session->WakeSupervisor();
}

}  // namespace hone::layer
