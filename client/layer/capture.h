#ifndef HONE_CLIENT_LAYER_CAPTURE_H_
#define HONE_CLIENT_LAYER_CAPTURE_H_

#include <array>
#include <vector>

#include "client/layer/kernels.h"

namespace hone::layer {

// A launch's arguments, with its buffers as they were just before it ran.
//
// The buffers are copied on the device, behind the events that the launch waits for, so nothing
// blocks, even on a user event that the program has yet to set. The copies go to the session's
// folder in a later call of the program's.
class Capture {
 public:
  // Null unless the site is wanted and this thread is the one to capture it. A capture that is
  // dropped leaves the site wanted.
  static std::unique_ptr<Capture> Begin(Site& site, cl_command_queue queue, cl_kernel kernel,
                                        KernelState& state, const size_t* offset, WaitList after);
  ~Capture();

  // What the launch has to wait for: the program's events, and the copies.
  WaitList launch_after() const;

  // For a launch that the driver has accepted.
  static void Keep(std::unique_ptr<Capture> capture);
  // Writes out the kept captures whose copies are done.
  static void SaveFinished(MayBlock may_block);

 private:
  using Piece = std::array<char, 8 << 20>;

  struct Copy {
    size_t argument;
    Owned<cl_mem> buffer;
    Owned<cl_event> done;
    uint64_t saved_bytes = 0;
  };

  Capture(Site& site, cl_command_queue queue, WaitList after);
  // False if earlier captures still hold too much of the device's memory. Throws Refusal.
  bool CopyBuffers(cl_command_queue queue, const std::vector<Argument>& arguments);
  // False if a read is still under way; the next call goes on from there. Throws Refusal.
  bool SaveBuffers(MayBlock may_block);
  void Publish();

  Site& site_;
  cl_context context_;
  cl_device_id device_;
  WaitList after_;
  LaunchRecord record_;
  std::vector<Copy> copies_;
  std::vector<cl_event> launch_after_;
  uint64_t held_bytes_ = 0;
  Owned<cl_command_queue> reading_queue_;
  std::unique_ptr<Piece> piece_;
  Owned<cl_event> reading_;  // Into `piece_`.
  bool patient_ = true;      // Until a read has outlasted a call that may not block.
};

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_CAPTURE_H_
