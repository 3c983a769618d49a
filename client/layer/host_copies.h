#ifndef HONE_CLIENT_LAYER_HOST_COPIES_H_
#define HONE_CLIENT_LAYER_HOST_COPIES_H_

#include <functional>
#include <span>
#include <vector>

#include "client/layer/driver.h"
#include "client/layer/records.h"

namespace hone::layer {

// Copies of a program's buffers in host memory, made by commands that do not block. Throws
// CaptureRefusal if the driver fails or memory runs out. Not thread-safe.
class HostCopies {
 public:
  // Receives the bytes at `offset` of the buffer that was added under `index`.
  using PieceConsumer =
      std::function<void(size_t index, uint64_t offset, std::span<const char> piece)>;

  HostCopies() = default;
  HostCopies(const HostCopies&) = delete;
  HostCopies& operator=(const HostCopies&) = delete;
  ~HostCopies();

  // Enqueues a copy behind `after`. The returned event lives as long as this object.
  cl_event Add(cl_command_queue queue, cl_mem buffer, const ArgumentRecord& record, size_t index,
               WaitList after);
  // CL_COMPLETE, a negative error, or a positive state while any copy is under way.
  cl_int status() const;
  // Waits a limited time for the copies, which must depend on nothing but the device.
  void Await(MayBlock may_block);
  // Passes the copies to `consume` piece by piece, and frees them. They must be complete.
  void Consume(const PieceConsumer& consume);

 private:
  struct HostCopy {
    size_t index;
    uint64_t size_bytes;
    std::unique_ptr<char[]> bytes;  // NOLINT(*-avoid-c-arrays): a vector would clear them.
    OwnedHandle<cl_event> done;     // The last command that writes `bytes`.
  };

  static void ReadThroughStaging(cl_command_queue queue, cl_mem buffer, WaitList after,
                                 HostCopy& copy);

  std::vector<HostCopy> copies_;
  bool may_wait_ = true;  // False once a wait has timed out.
};

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_HOST_COPIES_H_
