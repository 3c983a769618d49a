// libhone: runs the best known plan for a workload on your own OpenCL queue and buffers, or your
// own CUDA stream and pointers.
//
//   hone::Client client(context, device);
//   client.Run(queue, "sgemm", {{"m", m}, {"n", n}, {"k", k}}, {{"a", a}, {"b", b}, {"c", c}});
//
// Needs C++17. Structs and enums only gain members, at their ends. When they do, the library gets a
// new SONAME, and a program must be compiled again to use it.

#ifndef HONE_CLIENT_H_
#define HONE_CLIENT_H_

#include <CL/cl.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#pragma GCC visibility push(default)
namespace hone {
inline namespace abi2 {

// What every call throws when it fails. what() names the thing, the cause and the way out.
class Error : public std::runtime_error {
 public:
  enum class Code {
    kBadInput,   // A manifest, workload name, size, buffer or queue is wrong.
    kNoDaemon,   // The daemon is needed, and does not answer or cannot be started.
    kUnchecked,  // No plan has been checked at these sizes yet. A later call may succeed.
    kOpenCl,     // The driver, OpenCL's or CUDA's, refused a build, an allocation or a launch.
    kRefused,    // The daemon lacks the device or a valid candidate, or refuses the caller.
  };

  Error(Code code, const std::string& message) : std::runtime_error(message), code_(code) {}
  Code code() const { return code_; }

 private:
  Code code_;
};

// An argument that views a braced list, a vector, or a pointer and a count. It owns nothing.
template <typename T>
class List {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  List() = default;
  List(const std::initializer_list<T>& items) : List(items.size(), items.begin()) {}
  List(const std::vector<T>& items) : List(items.size(), items.data()) {}
  // NOLINTEND(google-explicit-constructor)
  List(size_t count, const T* items) : items_(items), count_(count) {}

  const T* begin() const { return items_; }
  const T* end() const { return items_ + count_; }
  size_t size() const { return count_; }

 private:
  const T* items_ = nullptr;
  size_t count_ = 0;
};

// One of the manifest's sizes. Those that a call leaves out have their defaults.
struct Size {
  template <typename Integer>
  Size(std::string_view size_name, Integer size_value)
      : name(size_name), value(static_cast<int64_t>(size_value)) {
    static_assert(std::is_integral_v<Integer>, "a size is a whole number");
  }

  std::string_view name;
  int64_t value;
};

// The value of one of the manifest's scalars. A number is converted to the scalar's type, unless it
// would overflow or lose a fraction. A vector or a struct, such as a cl_float4, is passed as its
// bytes.
struct Value {
  enum class Kind { kNone, kSigned, kUnsigned, kReal, kBytes };

  Value() = default;
  Value(const void* data, size_t size_bytes)
      : kind(Kind::kBytes),
        bytes(static_cast<const unsigned char*>(data),
              static_cast<const unsigned char*>(data) + size_bytes) {}
  template <typename T>
  explicit Value(const T& value) {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !std::is_array_v<T>,
                  "pass a cl_mem, a number, a vector or a struct");
    if constexpr (std::is_floating_point_v<T>) {
      kind = Kind::kReal;
      real = static_cast<double>(value);
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      kind = std::is_unsigned_v<T> ? Kind::kUnsigned : Kind::kSigned;
      integer = static_cast<int64_t>(value);  // NOLINT(bugprone-signed-char-misuse,cert-str34-c)
    } else {
      *this = Value(&value, sizeof value);
    }
  }

  Kind kind = Kind::kNone;
  int64_t integer = 0;
  double real = 0;
  std::vector<unsigned char> bytes;
};

// A GPU by its ordinal in this process, as cudaSetDevice takes it.
struct CudaDevice {
  int ordinal = 0;
};

// A cudaStream_t or a CUstream. Null is the default stream, and cudaStreamPerThread is refused.
struct CudaStream {
  void* handle = nullptr;
};

// A pointer to a GPU's memory, aligned to 128 bytes.
struct CudaMemory {
  const void* start = nullptr;
};

// The memory for one of the manifest's buffers, or the value of one of its scalars.
struct Binding {
  Binding() = default;
  // If the buffer has `offset = true`, its data may start at any element of the memory.
  Binding(std::string_view buffer_name, cl_mem buffer_memory, size_t first_element = 0)
      : name(buffer_name), memory(buffer_memory), offset(first_element) {}
  Binding(std::string_view buffer_name, CudaMemory buffer_memory, size_t first_element = 0)
      : Binding(buffer_name, static_cast<cl_mem>(const_cast<void*>(buffer_memory.start)),
                first_element) {}
  template <typename T, typename = std::enable_if_t<!std::is_convertible_v<T, cl_mem>>>
  Binding(std::string_view scalar_name, const T& scalar) : name(scalar_name), value(scalar) {}

  std::string_view name;
  cl_mem memory = nullptr;
  size_t offset = 0;
  Value value;
};

// The host's memory for one of the manifest's buffers: `count` elements, which only an `in` buffer
// may have as const. Or else the value of one of its scalars.
struct HostBinding {
  template <typename Element>
  HostBinding(std::string_view buffer_name, Element* elements, size_t count)
      : name(buffer_name),
        data(elements),
        size_bytes(count * sizeof(Element)),
        writable(!std::is_const_v<Element>) {}
  template <typename T>
  HostBinding(std::string_view scalar_name, const T& scalar) : name(scalar_name), value(scalar) {}

  std::string_view name;
  const void* data = nullptr;
  size_t size_bytes = 0;
  bool writable = false;
  Value value;
};

// What a study's best plan has the least of.
enum class Objective {
  kTime,      // The device's time.
  kEndToEnd,  // The wall time from the host's memory to the host's memory.
  kEnergy,    // Joules. The daemon refuses it for a device without an energy counter.
};

// Where a plan came from.
enum class Provenance {
  kTuned,      // The confirmed winner at these sizes.
  kPinned,     // A candidate that a user fixed.
  kNeighbor,   // The winner at nearby sizes.
  kDefault,    // The first valid candidate that has not failed here.
  kStandIn,    // A candidate that has passed here, while the daemon's answer awaits its check.
  kReference,  // The manifest's reference, while nothing has passed here.
  kSelected,   // The member of a range's portfolio that its selector ranks first.
};

// "tuned", "pinned", "neighbor", "default", "stand-in", "reference" or "selected".
const char* ToString(Provenance provenance);

// The plan that a client runs at some sizes.
struct Choice {
  Provenance provenance;
  // Whether it is known to be right at these sizes. Only Options::allow_unchecked and
  // Options::trust_ranges make it false.
  bool checked;
  // The strategy's name, and each parameter's macro text. Empty for the reference.
  std::string strategy;
  std::map<std::string, std::string> params;
  // The least size of each buffer that Run needs.
  std::map<std::string, size_t> buffer_bytes;
  // Whether it has passed at the awkward sizes of a range around these.
  bool checked_in_range = false;
};

// Why the best plan takes the time that it does: what `hone profile --json` gives. Each key is a
// field's path there, such as "best.profile.median_time", "timings.upload_ms",
// "roofline.efficiency" or "execution_stats.flops". A field that could not be measured has no
// entry.
struct Explanation {
  std::map<std::string, double> figures;     // Times are in seconds, unless the name ends in _ms.
  std::map<std::string, std::string> words;  // Such as "roofline.bound": "memory".
  std::vector<std::string> findings;
  std::map<std::string, std::string> omissions;  // Why a record is absent, by its name.
};

struct Options {
  // Whether to run the daemon's answer before it has been checked at these sizes.
  bool allow_unchecked = false;
  // Whether to run `hone start` when a call has no plan and no daemon answers.
  bool start_daemon = true;
  // Whether to use the studies that are timed without flushing the device's caches.
  bool warm = false;
  // How long a call may wait for a check, where the workload has no reference to run meanwhile.
  std::chrono::milliseconds check_wait = std::chrono::seconds(30);
  // The studies that Run and Lookup use. Those for kEndToEnd can be run only by RunOnHost.
  Objective objective = Objective::kTime;
  // Whether to run a plan that has been checked in a range around the sizes, while it awaits its
  // check at these. The client then chooses plans at new sizes by itself, without asking the
  // daemon.
  bool trust_ranges = false;
};

struct OperationOptions {
  // Whether to keep the plan, and so the rounding, until Refresh(). Even so, a plan that turns out
  // to be wrong is replaced.
  bool frozen = false;
  // Whether to send the constants to the daemon, which stores them and finds a winner for them.
  bool tune_on_constants = false;
};

// A workload at fixed sizes with its constant inputs, and with all that its plan prepares from
// them. It follows new winners, and prepares for each in the background before it swaps. It may
// outlive its Client. Safe from any thread.
class Operation {
 public:
  Operation(Operation&& other) noexcept;
  Operation& operator=(Operation&& other) noexcept;
  ~Operation();

  // As Client::Run. `arguments` has the scalars, and the buffers that are not constant.
  std::shared_ptr<const Choice> Run(cl_command_queue queue, List<Binding> arguments,
                                    List<cl_event> wait_for = {}, cl_event* done = nullptr);

  std::shared_ptr<const Choice> Run(CudaStream stream, List<Binding> arguments);
  // What Run would run now.
  std::shared_ptr<const Choice> Lookup();
  // Asks the daemon for the best plan now, and waits until that is prepared.
  std::shared_ptr<const Choice> Refresh();

 private:
  friend class Client;
  struct Parts;
  explicit Operation(std::unique_ptr<Parts> parts);
  std::unique_ptr<Parts> parts_;
};

// Runs workloads on one device, with plans from the daemon of $HONE_HOME. Safe from any thread.
//
// The first call for a workload at some sizes asks the daemon and builds the plan; later ones need
// neither. A thread of the client's own reports timings, builds each better plan and swaps it in.
// If the daemon goes, the plans stay; one that it withdraws stops.
// A client cannot be used in the child of a fork.
//
// `workload` is a built-in or registered name, a manifest, or a folder that holds workload.toml.
// The client keeps to the version that this meant at its first use.
class Client {
 public:
  // Retains `context`, which must hold `device`. Does not contact the daemon.
  Client(cl_context context, cl_device_id device, const Options& options = {});
  // For CUDA workloads, in the device's primary context, which is the one that CUDA's runtime uses.
  // Each call leaves the thread's current device as it was.
  explicit Client(CudaDevice device, const Options& options = {});
  Client(Client&& other) noexcept;
  Client& operator=(Client&& other) noexcept;
  // Sends a last report. Does not wait for runs, which go on without it.
  ~Client();

  // Enqueues the best plan, and says which that was. `arguments` has all of the manifest's buffers
  // and scalars, and no output shares its memory with another. As in clEnqueueNDRangeKernel, the
  // run starts after `wait_for`; `done`, unless null, gets an event that the caller must release;
  // and the queue is not flushed. A CL_MEM_WRITE_ONLY output costs a copy, since plans may read
  // theirs. Only a queue with CL_QUEUE_PROFILING_ENABLE gives the daemon timings. A plan that
  // prepares does so at every call, and if a prepared size depends on the data, the call waits for
  // that.
  std::shared_ptr<const Choice> Run(cl_command_queue queue, std::string_view workload,
                                    List<Size> sizes, List<Binding> arguments,
                                    List<cl_event> wait_for = {}, cl_event* done = nullptr);

  // The same on a CUDA stream, where every buffer is CudaMemory. If the stream is capturing, the
  // graph keeps the plan that it captures, with scratch of its own.
  std::shared_ptr<const Choice> Run(CudaStream stream, std::string_view workload, List<Size> sizes,
                                    List<Binding> arguments);

  // Waits for `queue`, and prepares the best plan. `constants` has each input with `constant =
  // true`. They are retained, and must not change while the operation lives.
  Operation Prepare(cl_command_queue queue, std::string_view workload, List<Size> sizes,
                    List<Binding> constants, const OperationOptions& options = {});
  // The same on a CUDA stream. The constants must outlive the operation.
  Operation Prepare(CudaStream stream, std::string_view workload, List<Size> sizes,
                    List<Binding> constants, const OperationOptions& options = {});

  // Runs the best end-to-end plan on the host's memory, whatever Options::objective is, and returns
  // when the outputs are complete. Where the manifest has [bands], transfers overlap kernels, and
  // the data may be larger than the device could hold. A client's calls of it take turns.
  std::shared_ptr<const Choice> RunOnHost(std::string_view workload, List<Size> sizes,
                                          List<HostBinding> arguments);

  // What Run would run now. Calling it early takes the first build out of the first Run.
  std::shared_ptr<const Choice> Lookup(std::string_view workload, List<Size> sizes = {});

  // Asks the daemon to explain its answer. The first time, this waits for the daemon to get the
  // device and measure, which takes seconds, or as long as the tuning jobs ahead of it.
  Explanation Explain(std::string_view workload, List<Size> sizes = {});

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace abi2
}  // namespace hone
#pragma GCC visibility pop

#endif  // HONE_CLIENT_H_
