// Divides a run from the host's memory into bands. See docs/objectives.md.

#ifndef HONE_CORE_WORKLOAD_BANDING_H_
#define HONE_CORE_WORKLOAD_BANDING_H_

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/workload/workload.h"

namespace hone {

// The parameter that an end-to-end study adds to each strategy, as its last. It is not a macro.
inline constexpr const char* kBandsParameter = "bands";
inline constexpr int64_t kMostBands = 1024;

// How a workload with [bands] divides at some sizes, on one device. Immutable.
class Banding {
 public:
  // `buffers` are the workload's at these sizes. Fails if no band count is of use.
  static absl::StatusOr<Banding> Create(const Workload& workload, const Sizes& sizes,
                                        const v1::Device& device, std::vector<v1::Buffer> buffers);

  // Those whose bands fit the device and are no shorter than the halo.
  const std::vector<int64_t>& counts() const { return counts_; }
  // 1 if that fits the device; else one that is not among counts(), so that its seams differ.
  int64_t reference_count() const { return reference_count_; }
  // All of it that could change a trial.
  std::string key() const;

  // The split size's slot, and the values that it has in the bands.
  int slot() const { return slot_; }
  std::set<int64_t> SizesOf(int64_t count) const;

  // The plan of `strategy` in `count` bands. `slots` is as for PlanStrategy().
  absl::StatusOr<v1::Plan> Plan(const Strategy& strategy, expr::List slots, int64_t count) const;

 private:
  // In units of the split size: a band works on [start, end) and answers for [first, last).
  struct BandRows {
    int64_t start, first, last, end;
  };

  Banding() = default;

  absl::Status ChooseCounts(const BandsSpec& spec, const v1::Device& device);
  absl::Status CheckExtents(const Workload& workload, expr::List slots) const;
  BandRows RowsOf(int64_t band, int64_t count) const;
  v1::Slice SliceOf(size_t buffer, const BandRows& rows) const;
  bool Divides(int64_t count) const;
  bool Fits(int64_t count, const v1::Device& device) const;

  std::string name_;
  int slot_ = 0;
  int64_t size_ = 0;
  int64_t halo_ = 0;
  std::vector<v1::Buffer> buffers_;
  std::vector<bool> cut_;
  std::vector<int64_t> counts_;
  int64_t reference_count_ = 1;
};

// `plan` with a single band, which is all of it.
v1::Plan InOneBand(v1::Plan plan);

// The longest of the plan's bands as a plan of its own, or `plan` if it has none.
v1::Plan LongestBand(v1::Plan plan);

// One of the plan's buffers as a band has it.
v1::Buffer SlicedBuffer(v1::Buffer whole, const v1::Slice& slice);

// For a buffer whose first extent uses the split size, but does not grow in step with it.
absl::Status UncuttableError(const BufferSpec& buffer, const std::string& size);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_BANDING_H_
