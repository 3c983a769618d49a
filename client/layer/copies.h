#ifndef HONE_CLIENT_LAYER_COPIES_H_
#define HONE_CLIENT_LAYER_COPIES_H_

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "client/layer/driver.h"

namespace hone::layer {

// Copies of a program's buffers, made on the device and read back in pieces in later calls, so that
// nothing has to block. Throws Refusal if the driver fails.
class Copies {
 public:
  // Takes the bytes at `offset` of the buffer that was added under `index`.
  using Take = std::function<void(size_t index, uint64_t offset, std::span<const char> piece)>;

  Copies() = default;
  Copies(const Copies&) = delete;
  Copies& operator=(const Copies&) = delete;
  ~Copies();

  // Enqueues a copy behind `after`, and gives its event, which lives as long as the copy.
  cl_event Add(cl_command_queue queue, cl_mem buffer, uint64_t size_bytes, size_t index,
               WaitList after);
  // CL_COMPLETE, a negative error, or a positive state while any is under way.
  cl_int status() const;
  // For copies that wait for nothing but the device.
  void Await(MayBlock may_block);
  // For complete copies. False if a read is still under way; the next call goes on from there.
  bool Read(MayBlock may_block, const Take& take);

 private:
  using Piece = std::array<char, 8 << 20>;

  struct Copy {
    size_t index;
    uint64_t size_bytes;
    Owned<cl_mem> buffer;
    Owned<cl_event> done;
    uint64_t read_bytes = 0;
  };

  std::vector<Copy> copies_;
  Owned<cl_command_queue> reading_queue_;
  cl_context context_ = nullptr;
  cl_device_id device_ = nullptr;
  std::unique_ptr<Piece> piece_;
  Owned<cl_event> reading_;  // Into `piece_`.
  bool patient_ = true;      // Until a command has outlasted a call that may not block.
};

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_COPIES_H_
