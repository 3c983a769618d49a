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

  // The race checker takes no answers, and gives no outputs.
  WorkerBuffers(Call call, bool takes_answers)
      : call_(std::move(call)), takes_answers_(takes_answers) {}

  bool takes_answers() const { return takes_answers_; }

  // Sets an input's initial contents, or an output's right ones, from `start_bytes` on.
  absl::Status Upload(int buffer, bool is_answer, absl::string_view bytes, int64_t start_bytes = 0);

  // Returns some of a buffer, from `start_bytes` up to at most
  // `end_bytes`.
  absl::StatusOr<std::string> GetPiece(int buffer, worker::Download::Version version,
                                       int64_t start_bytes, int64_t end_bytes);

 private:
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
  // The dataset in use, or null.
  virtual const Dataset* dataset() const { return nullptr; }

  // Sets what changes with the draw. Called after the worker has generated its part from `seed`.
  virtual absl::Status LoadDraw(WorkerBuffers& /*buffers*/, uint64_t /*seed*/) {
    return absl::OkStatus();
  }

  // Judges the outputs that the worker does not compare. Called after each check that it passes.
  virtual absl::StatusOr<bool> AcceptsOutputs(WorkerBuffers& /*buffers*/) { return true; }

  // See JobDevice::CallerDigest().
  virtual std::string caller_digest() const { return ""; }
};

// Supplies a study's files: its dataset's, and those that the manifest names as `file` and
// `expected`.
class ManifestData : public CheckData {
 public:
  // `study` must outlive this object.
  explicit ManifestData(const Study& study) : study_(study), dataset_(study.dataset()) {}

  absl::Status LoadFixed(WorkerBuffers& buffers) override;
  void UseDataset(const Dataset& dataset) override { dataset_ = &dataset; }
  const Dataset* dataset() const override { return dataset_; }

 private:
  const Study& study_;
  const Dataset* dataset_;
};

}  // namespace hone

#endif  // HONE_DAEMON_POOL_CHECK_DATA_H_
