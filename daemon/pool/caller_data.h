#ifndef HONE_DAEMON_POOL_CALLER_DATA_H_
#define HONE_DAEMON_POOL_CALLER_DATA_H_

#include <memory>
#include <optional>
#include <stop_token>

#include "daemon/pool/callers.h"
#include "daemon/pool/check_data.h"

namespace hone {

// Passes an attached caller's inputs and answers to a worker, and the worker's outputs to the
// caller, a piece at a time. Every method fails once the caller has gone.
class CallerData : public CheckData {
 public:
  // `study` must outlive this object. `caller` may be null.
  CallerData(const Study& study, std::shared_ptr<AttachedCaller> caller, std::stop_token stop)
      : study_(study), caller_(std::move(caller)), stop_(std::move(stop)) {}

  std::string caller_digest() const override {
    return caller_ ? caller_->introduction().digest() : "";
  }

  absl::Status LoadFixed(WorkerBuffers& buffers) override;
  absl::Status LoadDraw(WorkerBuffers& buffers, uint64_t seed) override;
  absl::StatusOr<bool> AcceptsOutputs(WorkerBuffers& buffers) override;

 private:
  // Asks a question, and exchanges the pieces that go with it.
  absl::StatusOr<v1::CallerReply> Ask(v1::Question::Topic topic, uint64_t draw,
                                      WorkerBuffers& buffers);
  absl::Status SendOutputs(const CallerStream& stream, WorkerBuffers& buffers) const;
  absl::Status ReceiveReply(const CallerStream& stream, v1::Question::Topic topic,
                            WorkerBuffers& buffers, v1::CallerReply& reply) const;

  const Study& study_;
  const std::shared_ptr<AttachedCaller> caller_;
  const std::stop_token stop_;
  // What the timing worker holds.
  uint64_t draw_ = 0;
  std::string scalars_;
  bool has_answers_ = false;
};

}  // namespace hone

#endif  // HONE_DAEMON_POOL_CALLER_DATA_H_
