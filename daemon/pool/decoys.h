#ifndef HONE_DAEMON_POOL_DECOYS_H_
#define HONE_DAEMON_POOL_DECOYS_H_

#include <map>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "core/workload/study.h"

namespace hone {

// Tests whether a study's tolerances can tell right outputs from wrong ones. A decoy is an output
// that is wrong on purpose, such as all zeros, and the worker tries each on one draw of the inputs
// after another. If a decoy passes, or nearly does, this tightens the tolerances that the manifest
// does not state.
class DecoyTest {
 public:
  // `study` must outlive this object.
  explicit DecoyTest(const Study& study);

  // Whether the test needs no more draws.
  bool finished() const { return finished_; }
  // Whether the test will need a second draw, however the first one goes.
  bool needs_two_draws() const;
  // The values for worker::RunReference's tolerance_factors.
  const std::vector<double>& factors() const { return factors_; }
  // Whether the data is from files, and such that a kernel which does nothing, or writes only
  // zeros, gives the right output. Passing on such data says nothing about other data.
  bool is_data_uninformative() const { return is_data_uninformative_; }

  // Takes the decoys' results in one draw. Fails with FAILED_PRECONDITION, naming the manifest's
  // key to change, if tightening cannot make the tolerance reject them.
  absl::Status Observe(const worker::Run& run);
  // Takes their results after only the buffer at `input` has been drawn again. That shows an input,
  // such as a bias, which a kernel could ignore unnoticed beside the others.
  void ObserveChangeOf(int input, const worker::Run& run);

 private:
  // One decoy's results in one buffer. Draws in which it was within a few ulps of right are left
  // out.
  struct Record {
    bool passes() const { return !is_clearly_rejected && worst <= 1; }

    bool is_clearly_rejected = false;
    double worst = 0;  // Its largest error over the tolerance.
  };
  using Key = std::pair<int, worker::Decoy>;  // The buffer's position, and the decoy.

  bool NamesABuffer(const worker::DecoyResult& result) const;
  void AddToRecords(const worker::Run& run);
  bool CanTighten(const Key& key) const;
  bool PassesInEveryBuffer(worker::Decoy decoy) const;
  // Whether this decoy calls for a tighter tolerance or an error.
  bool ShowsLooseTolerance(const Key& key, const Record& record) const;
  bool IsDataUninformative() const;
  // A long output whose valid part has been empty or all zeros in every draw, or null.
  const BufferSpec* FindEmptyOutput() const;
  absl::Status LooseToleranceError(const Key& key) const;
  // Lowers the factors for these decoys and the weak inputs, and starts the test again.
  void Tighten(const std::vector<Key>& loose);

  const Study& study_;
  std::vector<double> factors_;
  // The factors that the results so far call for. They take effect in Tighten().
  std::vector<double> next_factors_ = factors_;
  std::map<Key, Record> records_;
  int draws_ = 0;
  bool tightened_ = false;
  bool finished_ = false;
  bool is_data_uninformative_ = false;
};

}  // namespace hone

#endif  // HONE_DAEMON_POOL_DECOYS_H_
