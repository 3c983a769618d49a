#ifndef HONE_CLIENT_LAYER_CAPTURE_H_
#define HONE_CLIENT_LAYER_CAPTURE_H_

#include <vector>

#include "client/layer/host_copies.h"
#include "client/layer/kernels.h"
#include "client/layer/grading.h"

namespace hone::layer {

// A launch's arguments, with its buffers as they were just before it ran.
//
// The buffers are copied to the host, behind the events that the launch waits for, so nothing
// blocks, even on a user event that the program has yet to set. The copies go to the session's
// folder in a later call of the program's. The outputs are copied again after the launch, to grade
// it, and the site keeps the capture with the best grade.
class Capture {
 public:
  // Null unless a capture of the site is due and this thread is the one to make it. If it is
  // dropped before Keep, the next launch is captured instead.
  static std::unique_ptr<Capture> Begin(LaunchSlot& slot, cl_command_queue queue, cl_kernel kernel,
                                        KernelState& state, const size_t* offset, WaitList after);
  ~Capture();

  // What the launch has to wait for: the program's events, and the copies.
  WaitList launch_after() const;

  // For a launch that the driver has accepted. `shared` says whether the program has its event too.
  static void Submit(std::unique_ptr<Capture> capture, cl_command_queue queue, cl_event launch,
                   bool event_is_shared);
  // Writes out and grades the kept captures whose copies are done.
  static void SaveFinished(MayBlock may_block);

 private:
  struct CapturedBuffer {
    size_t argument;
    cl_mem memory;  // The program's, which is valid only during its call.
  };

  Capture(LaunchSlot& slot, WaitList after) : slot_(slot), after_(after) {}
  // False if other captures hold too much memory. Throws Refusal.
  bool CopyBuffers(cl_command_queue queue, const std::vector<ArgumentValue>& arguments);
  void CopyOutputs(cl_command_queue queue, bool event_is_shared);
  // Whether there is no more to do. These throw Refusal.
  bool Advance(MayBlock may_block);
  void SaveInputs();
  void SurveyOutputs();
  // Makes it the site's kept capture, unless that one is better.
  void KeepIfBest(CaptureGrade grade);
  void Finish(CaptureGrade grade);
  std::string PathOf(size_t buffer) const;

  LaunchSlot& slot_;
  WaitList after_;
  uint32_t number_ = 0;  // Until Keep.
  LaunchRecord record_;
  std::vector<CapturedBuffer> buffers_;
  std::vector<BufferSurvey> surveys_;  // For each of those.
  uint64_t size_bytes_ = 0;
  uint64_t held_bytes_ = 0;
  HostCopies before_;
  HostCopies outputs_;
  std::vector<cl_event> launch_after_;
  OwnedHandle<cl_event> launch_;  // Null if the outputs could not be copied.
  bool saved_ = false;
  bool record_written_ = false;
};

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_CAPTURE_H_
