#ifndef HONE_DAEMON_WORKER_ARRANGED_OUTPUTS_H_
#define HONE_DAEMON_WORKER_ARRANGED_OUTPUTS_H_

#include <deque>
#include <optional>
#include <vector>

#include "daemon/worker/output_checker.h"

namespace hone {

// Checks outputs that cannot be compared where they lie: those with structs or padding, with a
// valid part, or in any order. It copies them to the host as one plain array for each field,
// without what does not count, and gives each array an OutputChecker.
class ArrangedOutputs {
 public:
  static bool IsNeededFor(const worker::BufferSetup& setup);

  explicit ArrangedOutputs(DeviceContext& context) : context_(context) {}

  // Whether this output's rows belong with those added so far, so that they must be in one order.
  bool SharesRowsWith(const worker::BufferSetup& other) const;
  void Add(const worker::BufferSetup& setup, int position, const OutputChecker::Access& access);

  // The first output's.
  const worker::BufferSetup& setup() const { return outputs_[0].setup; }

  // As OutputChecker's methods. Only the first `row_count` rows count, or all if there are fewer.
  void RunReference(int64_t row_count, const worker::RunReference& request, worker::Reply& reply);
  void Check(worker::Reply& reply);

 private:
  struct FieldArray {
    v1::Field field;
    v1::Buffer layout;
    HostVersions versions;
    std::optional<OutputChecker> checker;
  };
  struct Output {
    worker::BufferSetup setup;
    OutputChecker::Access access;
    std::deque<FieldArray> arrays;
  };

  void Read(Output& output, const Contents& contents,
            std::vector<std::byte> HostVersions::* version) const;

  DeviceContext& context_;
  std::deque<Output> outputs_;
  int64_t row_count_ = 0;
};

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_ARRANGED_OUTPUTS_H_
