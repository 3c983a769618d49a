#ifndef HONE_CLIENT_LAYER_CAPTURE_H_
#define HONE_CLIENT_LAYER_CAPTURE_H_

#include <vector>

#include "client/layer/grading.h"
#include "client/layer/host_copies.h"
#include "client/layer/kernels.h"

namespace hone::layer {

// One launch's arguments, with the contents of its buffers from just before it ran.
//
// The copies to the host are enqueued behind the events that the launch waits for, so capturing
// never blocks, even on a user event that is not yet set. A later OpenCL call writes them to the
// session's folder. The outputs are copied again after the launch in order to grade the capture,
// and the slot keeps the capture with the best grade. A recording also keeps a few others, and
// makes captures outside the schedule to find them. One thread at a time uses each capture.
class Capture {
 public:
  // Returns null unless a capture of the slot is due and no other thread has begun it. If a
  // scheduled one is destroyed without Submit, the next launch is captured instead.
  static std::unique_ptr<Capture> Begin(LaunchSlot& slot, cl_command_queue queue, cl_kernel kernel,
                                        KernelState& state, const size_t* offset, WaitList after);
  ~Capture();

  // The events that the launch must wait for: the program's own, and the copies.
  WaitList launch_after() const;

  // Queues the capture for SaveFinished, once the driver has accepted the launch. `event_is_shared`
  // says whether the program also holds the `launch` event.
  static void Submit(std::unique_ptr<Capture> capture, cl_command_queue queue, cl_event launch,
                     bool event_is_shared);
  // Saves and grades the submitted captures whose copies are complete. Safe from any thread.
  static void SaveFinished(MayBlock may_block);

 private:
  struct CapturedBuffer {
    size_t argument;
    cl_mem memory;  // Owned by the program, and valid only during its launch call.
  };

  Capture(LaunchSlot& slot, WaitList after, bool is_scheduled)
      : slot_(slot), after_(after), is_scheduled_(is_scheduled) {}
  // Describes the launch and starts its copies, or notes its refusal. Returns as CopyBuffers does.
  bool Start(cl_command_queue queue, cl_kernel kernel, const KernelState& state,
             const KernelState::Bindings& bindings);
  // Returns false if other captures hold too much memory. Throws CaptureRefusal.
  bool CopyBuffers(cl_command_queue queue, const std::vector<ArgumentValue>& arguments);
  void CopyOutputs(cl_command_queue queue, bool event_is_shared);
  // Does the steps that are ready, and returns true when none is left. These throw CaptureRefusal.
  bool Advance(MayBlock may_block);
  void SaveInputs();
  void SurveyOutputs();
  void WriteRecord();
  // Deletes the buffers of the slot's capture with this number, unless it is a dataset.
  void Discard(uint32_t number) const;
  // Makes this the slot's best capture, unless the current one is at least as good.
  void KeepIfBest(CaptureGrade grade);
  void Finish(CaptureGrade grade);
  std::string PathOf(size_t buffer) const;

  LaunchSlot& slot_;
  WaitList after_;
  const bool is_scheduled_;
  uint32_t number_ = 0;  // 0 until Submit.
  int64_t gap_ = 0;      // The launches until the next scheduled capture, or 0 if there is none.
  LaunchRecord record_;
  std::vector<CapturedBuffer> buffers_;
  std::vector<BufferSurvey> surveys_;  // One for each of buffers_.
  uint64_t size_bytes_ = 0;
  HostCopies before_;
  HostCopies outputs_;
  std::vector<cl_event> launch_after_;
  OwnedHandle<cl_event> launch_;  // Null if the outputs could not be copied.
  bool saved_ = false;
  bool record_written_ = false;
};

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_CAPTURE_H_
