#ifndef HONE_RUNTIME_BACKEND_H_
#define HONE_RUNTIME_BACKEND_H_

// All that Hone needs from an API that builds and runs kernels. A back end implements the classes
// below in a folder of its own, and passes the conformance suite in tests/runtime/. For
// libhone, it also has a function that makes a Device of the application's own handles.
//
// Failures are thrown, as one of the two types below, and no exception of the API's own gets out.
// The worker's handler and libhone's entry points are where they stop.

#include <cstddef>
#include <cstdint>
#include <future>
#include <map>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "hone/v1/device.pb.h"
#include "hone/v1/explanation.pb.h"
#include "hone/v1/operations.pb.h"
#include "hone/v1/trial.pb.h"
#include "runtime/bound_plan.h"

namespace hone::runtime {

// The plan is to blame: it does not build, does not suit its kernels, or misbehaves.
struct CandidateFault : std::runtime_error {
  enum class Damage : uint8_t {
    kNone,
    kProcess,         // This process can no longer be trusted.
    kPerhapsEarlier,  // Likewise, and a plan that ran earlier may be the one to blame.
  };

  CandidateFault(v1::TrialStatus trial_status, const std::string& detail, Damage done = {})
      : std::runtime_error(detail), status(trial_status), damage(done) {}

  v1::TrialStatus status;
  Damage damage;
};

// The driver has failed a call. what() names the call and its error.
struct DeviceError : std::runtime_error {
  enum class Kind : uint8_t {
    kOutOfMemory,
    kUnavailable,  // The driver or the compiler is missing or unsuitable. what() says what to do.
    kDeviceLost,   // Anything else. A kernel's bad access may show as this, at any later call.
  };

  DeviceError(Kind cause, const std::string& text) : std::runtime_error(text), kind(cause) {}

  Kind kind;
};

// One of the API's objects, which is released with the last copy of its handle. The driver keeps
// it until the commands that use it have ended. A default handle is null.
template <typename Tag>
struct Handle {
  // For an object of the application's, which must outlive the handle.
  static Handle Borrow(void* native) { return {{std::shared_ptr<void>(), native}}; }

  void* native() const { return object.get(); }
  explicit operator bool() const { return native() != nullptr; }

  std::shared_ptr<void> object;
};
using Memory = Handle<struct MemoryTag>;
using Event = Handle<struct EventTag>;

// A byte of some memory.
struct Place {
  // NOLINTNEXTLINE(google-explicit-constructor)
  Place(Memory whole, size_t offset = 0) : memory(std::move(whole)), offset_bytes(offset) {}

  Memory memory;
  size_t offset_bytes;
};

// One launch of a plan, with all its arguments that no caller gives. Used from one thread at a
// time.
class Kernel {
 public:
  virtual ~Kernel() = default;
};

// A compiled source. It knows no sizes, so it serves every plan that has that source.
class Module {
 public:
  virtual ~Module() = default;

  // Holds the plan's launches against the kernels' signatures and limits, and gives the most local
  // memory that one uses, in bytes. Throws a CandidateFault. Used from one thread at a time.
  virtual int64_t Check(const BoundPlan& plan) = 0;
  // After Check(): whether every kernel that takes this buffer takes it as vectors of three lanes,
  // each of which has the room of four.
  virtual bool TakesThreeLanes(const BoundPlan& /*plan*/, size_t /*buffer*/) const { return false; }

  // What the compiler has said, such as its warnings.
  virtual std::string BuildLog() const { return ""; }

  // `launch` must outlive the result. Safe from any thread.
  virtual std::unique_ptr<Kernel> Load(const BoundLaunch& launch) const = 0;
};

// Compiles for one device, and runs nothing on it. Safe from any thread.
class Compiler {
 public:
  virtual ~Compiler() = default;

  // Reads the plan's source, its options and its kernels' names, or else its binary. Throws a
  // BUILD_FAILED fault with the log, whose first line is the first error.
  virtual std::shared_ptr<Module> Compile(const v1::Plan& plan) const = 0;

  // For `hone doctor`: the source of a kernel `twice` that doubles the element of its one `int`
  // buffer that each work-item stands for.
  virtual std::string TrivialSource() const = 0;
};

// When a command runs.
struct Order {
  std::span<const Event> after;
  Event* done = nullptr;  // Unless null, gets the command's event.
  bool blocks = false;    // Whether a transfer's call waits until the host's memory is free to use.
};

// A stream of commands. A method only queues its command, so the host's memory that a transfer
// names must stay until it has ended. Safe from any thread.
class Queue {
 public:
  virtual ~Queue() = default;

  // Whether each command waits for the one before it, and whether its events have times. Both hold
  // for a queue from Device::MakeQueue().
  virtual bool is_in_order() const = 0;
  virtual bool is_timed() const = 0;

  // An application's queue may be recording its commands, to run them later and many times. This
  // gives a number that names the recording, or else 0. Nothing may then wait for the queue.
  virtual uint64_t Recording() const { return 0; }
  // During a recording: keeps `object` for as long as the recorded commands can run.
  virtual void KeepForRecording(std::shared_ptr<void> /*object*/) {}

  // `memory` is by position in the BoundPlan. Throws a LAUNCH_FAILED fault if it is refused.
  virtual void Launch(Kernel& kernel, std::span<const Memory> memory, const CallValues& values,
                      const Order& order) = 0;
  // An image is transferred whole, with its rows end to end. One side of a copy may be an image.
  virtual void Write(const Memory& to, size_t offset_bytes, std::span<const std::byte> from,
                     const Order& order) = 0;
  virtual void Read(const Memory& from, size_t offset_bytes, std::span<std::byte> to,
                    const Order& order) = 0;
  virtual void Copy(const Place& from, const Place& to, size_t size_bytes, const Order& order) = 0;
  // Makes a driver that allocates at the first use do so now, or fail now.
  virtual void Commit(const Memory& memory, const Order& order) = 0;
  // A command that does nothing.
  virtual void Mark(const Order& order) = 0;

  // The start of `memory` for the host to overwrite, until the result is dropped. Waits for the
  // queue. On a CPU device this copies nothing.
  virtual std::shared_ptr<std::byte> MapForWriting(const Memory& memory, size_t size_bytes) = 0;

  // Hands the queued commands to the device. The second also waits for them.
  virtual void Flush() = 0;
  virtual void Finish() = 0;
};

// An element is allowed an error of atol + rtol * |want|, as the other members modify it.
struct Tolerance {
  double atol = 0;
  double rtol = 0;
  // Elements below the limit are of another order than the rest, and have their own atol.
  double tiny_limit = 0;
  double tiny_atol = 0;
  // With `by_change`, it is allowed no more than change_atol + change_rtol * |want - initial|.
  bool by_change = false;
  double change_atol = 0;
  double change_rtol = 0;
  // It is never allowed less than least_rtol * |want|.
  double least_rtol = 0;
  // For the decoys: the relative error that rounding alone explains, the median magnitude, and how
  // far apart the typical magnitudes lie.
  double few_ulps = 0;
  double median = 0;
  double spread = 0;
  // Whether an element that is still as it was initially in the right output must keep its bits.
  bool keeps_untouched = false;
};

// What Inspector::Compare() holds against the right output. The last two do not read `got`.
enum class CompareMode : uint8_t {
  kBits,     // `got`, bit for bit.
  kValues,   // `got`, within the tolerance. Integers must be equal, and NaN equals NaN.
  kZeros,    // Zeros, likewise.
  kDoubled,  // The right output, with its elements up to the median magnitude doubled.
};

struct Difference {
  uint64_t bad_count = 0;
  uint64_t far_count = 0;  // Of the elements that are more than a few ulps off.
  uint64_t first_bad = 0;
  double worst_error = 0;
  double worst_error_over_tolerance = 0;
};

// Prepares and compares buffers on the device, on one in-order queue. Each method only queues its
// work, and getting a future's value waits for the queue. Where another process is using a GPU,
// each wait costs a time slice of milliseconds, so queue all the work first. Used from one thread
// at a time.
class Inspector {
 public:
  virtual ~Inspector() = default;

  // Fills `out` with values other than those of `want`, which may be null. Over five successive
  // rounds, each element is garbage and each extreme of its type.
  virtual void Poison(const v1::Buffer& layout, const Memory& out, const Memory& want,
                      uint64_t seed, int round) = 0;
  // Sets element i to expr::Uniform(expr::RandomBits(key, i), low, high), if the device can do that
  // exactly for this type. Says whether it has.
  virtual bool FillUniform(const v1::Buffer& layout, const Memory& out, uint64_t key, double low,
                           double high) = 0;
  // Fills local memory with garbage, for a launch that uses `size_bytes` of it.
  virtual void PoisonLocalMemory(int64_t size_bytes, uint64_t seed) = 0;
  // Swaps the two buffers' contents.
  virtual void Exchange(const v1::Buffer& layout, const Memory& a, const Memory& b) = 0;
  // `initial` is read only if the tolerance is `by_change` or `keeps_untouched`.
  virtual std::future<Difference> Compare(const v1::Buffer& layout, CompareMode comparison,
                                          const Memory& got, const Memory& want,
                                          const Memory& initial = {},
                                          const Tolerance& tolerance = {}) = 0;
  virtual std::future<uint32_t> Checksum(const v1::Buffer& layout, const Memory& data) = 0;
  // Evicts everything from the device's caches.
  virtual void FlushCaches() = 0;
};

// What an application's memory is like.
struct MemoryFacts {
  bool is_foreign = false;  // Whether it belongs to another context.
  size_t size_bytes = 0;
  bool kernels_may_read = true;
  bool kernels_may_write = true;
  // Where it lies, to find overlaps. All memory that has addresses is one allocation, which is
  // null.
  const void* allocation = nullptr;
  size_t start = 0;
  std::string image;  // Empty for a buffer, and else as from Device::DescribeImage().
};

enum class EventState : uint8_t { kPending, kComplete, kFailed };

// An open device. What it makes may be destroyed after it, but not used. Safe from any thread.
class Device {
 public:
  virtual ~Device() = default;

  // Its `index` is not set.
  virtual const v1::Device& info() const = 0;
  virtual const Compiler& compiler() const = 0;

  // Throws a LAUNCH_FAILED fault if the device cannot run the plan, whatever its source.
  virtual void CheckLimits(const BoundPlan& plan) const = 0;
  // For a driver that compiles at the first launch: has it do so now, into its disk cache. Returns
  // false if that has left a kernel running, in which case the process must end. Used from
  // one thread at a time.
  virtual bool CompleteBuild(const Module& /*module*/, const BoundPlan& /*plan*/) { return true; }

  virtual Memory Allocate(size_t size_bytes) = 0;
  // These take a layout that has `image`. Two images suit the same kernels if their descriptions
  // are equal.
  virtual Memory AllocateImage(const v1::Buffer& layout) = 0;
  virtual std::string DescribeImage(const v1::Buffer& layout) const = 0;
  // The host's memory, of the kind that transfers are fastest with.
  virtual std::shared_ptr<std::byte> AllocatePinned(size_t size_bytes) = 0;
  // A part of an allocation. A kernel's write of up to `overrun_bytes` past its end lands in
  // `whole`. The offset is a multiple of 4,096.
  virtual Memory View(const Memory& whole, size_t offset_bytes, size_t size_bytes,
                      size_t overrun_bytes) = 0;
  virtual MemoryFacts FactsOf(const Memory& memory) const = 0;
  // A handle that keeps an application's memory alive, if the API has a way to.
  virtual Memory Retain(const Memory& borrowed) const { return borrowed; }

  virtual std::unique_ptr<Queue> MakeQueue() = 0;
  // One of the application's queues. Null if it belongs to another context or device.
  virtual std::unique_ptr<Queue> BorrowQueue(void* native) = 0;
  // `queue` must outlive the result.
  virtual std::unique_ptr<Inspector> MakeInspector(Queue& queue) = 0;

  // An event that is pending until the host completes it, to hold commands back. Where the driver
  // would otherwise wait for ever, it may complete sooner. Complete them in the order made.
  virtual Event MakeHostEvent() = 0;
  virtual void Complete(const Event& host_event) = 0;
  // Whether holding timed launches back until all are queued is worth its cost.
  virtual bool should_hold_timed_launches() const { return true; }
  // Whether queued launches run without waiting for the host in between.
  virtual bool runs_launches_back_to_back() const { return true; }

  virtual EventState StateOf(const Event& event) const = 0;
  virtual void Wait(std::span<const Event> events) const = 0;
  // By the device's clock, from the start of one complete command to the end of another. Zero if
  // the clock gives less than any command takes.
  virtual absl::Duration Elapsed(const Event& first, const Event& last) const = 0;

  // Measures the device's ceilings, in a few seconds.
  virtual v1::DevicePeaks Calibrate() = 0;
};

struct FoundDevices {
  std::vector<v1::Device> devices;                 // Each with its position as its index.
  std::vector<std::string> notices;                // On drivers that are missing or unregistered.
  std::map<std::string, std::string> unavailable;  // As in v1::ListDevicesResponse.
};

class Backend {
 public:
  virtual ~Backend() = default;

  virtual FoundDevices List() = 0;
  // Does ahead of Open() what needs nothing of the device.
  virtual void LoadDriver(const v1::Device& /*device*/) {}
  // Opens a device that List() gave, perhaps in another process. An error if it has gone.
  virtual absl::StatusOr<std::unique_ptr<Device>> Open(const v1::Device& wanted) = 0;

  // For a plan that NeedsBinary(): compiles for a device that need not be open. Throws as
  // Compiler::Compile() does.
  virtual v1::Binary CompileFor(const v1::Device& /*device*/, const v1::Plan& /*plan*/) {
    throw DeviceError(DeviceError::Kind::kUnavailable, "this back end makes no binaries");
  }

  // For `hone doctor`: whether the drivers load.
  virtual std::vector<v1::Diagnosis> Diagnose() = 0;
};

}  // namespace hone::runtime

#endif  // HONE_RUNTIME_BACKEND_H_
