#ifndef HONE_DAEMON_POOL_CHECK_DATA_H_
#define HONE_DAEMON_POOL_CHECK_DATA_H_

#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/workload/study.h"

namespace hone {

// The buffers that a worker has allocated, by their positions in the study.
class WorkerBuffers {
 public:
  // Sends a request to the worker, and fails unless the worker carries it out.
  using Call = std::function<absl::StatusOr<worker::Reply>(const worker::Request&)>;

  // Without `takes_answers`, as for the race checker, SetAnswer() does nothing.
  WorkerBuffers(Call call, bool takes_answers)
      : call_(std::move(call)), takes_answers_(takes_answers) {}

  absl::Status SetInput(int buffer, absl::string_view bytes) {
    return Upload(buffer, false, bytes);
  }
  absl::Status SetAnswer(int buffer, absl::string_view bytes) {
    return takes_answers_ ? Upload(buffer, true, bytes) : absl::OkStatus();
  }

  // Returns an input's initial contents or, with `output`, what the last run has left in an output.
  // The race checker does not support this.
  absl::StatusOr<std::string> Get(int buffer, bool output, int64_t size_bytes);

 private:
  absl::Status Upload(int buffer, bool is_answer, absl::string_view bytes);

  const Call call_;
  const bool takes_answers_;
};

// Supplies the inputs and right outputs that the worker cannot make itself. The worker generates
// each input that has a fill, and runs the reference for each output that has no answer. A draw is
// one set of generated inputs. Used from one thread at a time.
class CheckData {
 public:
  virtual ~CheckData() = default;

  // Sets what is the same for every draw. Called once for each worker that gets the study.
  virtual absl::Status LoadFixed(WorkerBuffers& buffers) = 0;

  // Has LoadFixed() take this dataset's files.
  virtual void UseDataset(const Dataset& /*dataset*/) {}

  // Whether LoadAnswers() gives every output, so that no reference is run.
  virtual bool computes_answers() const { return false; }
  // Sets the right outputs for the inputs that the worker now holds. Called after each draw.
  virtual absl::Status LoadAnswers(WorkerBuffers& /*buffers*/) { return absl::OkStatus(); }
};

// Supplies a study's files: its dataset's, and those that the manifest names as `file` and
// `expected`.
class ManifestData : public CheckData {
 public:
  // `study` must outlive this object.
  explicit ManifestData(const Study& study) : study_(study), dataset_(study.dataset()) {}

  absl::Status LoadFixed(WorkerBuffers& buffers) override;
  void UseDataset(const Dataset& dataset) override { dataset_ = &dataset; }

 private:
  const Study& study_;
  const Dataset* dataset_;
};

}  // namespace hone

#endif  // HONE_DAEMON_POOL_CHECK_DATA_H_
