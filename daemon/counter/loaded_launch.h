#ifndef HONE_DAEMON_COUNTER_LOADED_LAUNCH_H_
#define HONE_DAEMON_COUNTER_LOADED_LAUNCH_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/counter/lazy_buffer.h"
#include "daemon/counter/oclgrind.h"
#include "runtime/bound_plan.h"

namespace hone::counter {

// One of a plan's launches, in Oclgrind's terms.
struct OclgrindLaunch {
  std::unique_ptr<oclgrind::Kernel> kernel;  // With its arguments set.
  unsigned dimensions = 1;
  oclgrind::Size3 global{1, 1, 1};
  oclgrind::Size3 local{1, 1, 1};
};

// A plan's buffers in Oclgrind's memory, by their positions in the plan.
class OclgrindBuffers {
 public:
  OclgrindBuffers(oclgrind::Memory& global, size_t count) : global_(global), places_(count) {}

  bool Has(size_t position) const { return places_[position].buffer != nullptr; }
  LazyBuffer& at(size_t position) const { return *places_[position].buffer; }
  // Returns the buffer's address. Kernels will take it to start `offset` elements earlier.
  absl::StatusOr<size_t> Add(size_t position, LazyBuffer& buffer, int64_t offset);
  // The pointer that a kernel gets.
  size_t PointerTo(size_t position) const;

 private:
  struct Place {
    LazyBuffer* buffer = nullptr;
    size_t pointer = 0;
    oclgrind::Image image{};
  };

  oclgrind::Memory& global_;
  std::vector<Place> places_;
};

// Where the driver would choose the work-group, it is the largest of up to 256 work-items that
// divides the launch.
absl::StatusOr<OclgrindLaunch> LoadLaunch(oclgrind::Program& program,
                                          const runtime::BoundLaunch& launch,
                                          const OclgrindBuffers& buffers,
                                          const runtime::CallValues& values);

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_LOADED_LAUNCH_H_
