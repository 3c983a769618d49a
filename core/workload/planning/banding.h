// Divides an end-to-end run into bands, so that transfers overlap kernels. See
// docs/guides/objectives.md.

#ifndef HONE_CORE_WORKLOAD_PLANNING_BANDING_H_
#define HONE_CORE_WORKLOAD_PLANNING_BANDING_H_

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/space/space.h"
#include "core/workload/workload.h"

namespace hone {

// The band count, which an end-to-end study adds as each strategy's last parameter. It is no macro.
inline constexpr const char* kBandsParameter = "bands";
inline constexpr int64_t kMostBands = 1024;

// Describes how a workload with [bands] is divided, at fixed sizes on one device. Immutable.
class Banding {
 public:
  // `buffers` are the workload's at these sizes. Fails if no band count is usable.
  static absl::StatusOr<Banding> Create(const Workload& workload, const Sizes& sizes,
                                        const v1::Device& device, std::vector<v1::Buffer> buffers);

  // The band counts whose bands fit the device and are no shorter than the halo.
  const std::vector<int64_t>& counts() const { return counts_; }
  // The reference's band count: 1 if that fits the device. Otherwise it is not among counts(), so
  // that the reference is cut in other places than the candidates.
  int64_t reference_count() const { return reference_count_; }
  // The settings that could change a trial, for the study's key.
  std::string key() const;

  // The slot of the split size, and the values that this size has in `count` bands.
  int slot() const { return slot_; }
  std::set<int64_t> SizesOf(int64_t count) const;

  // Plans `strategy` in `count` bands. `slots` is as for PlanStrategy().
  absl::StatusOr<v1::Plan> Plan(const Strategy& strategy, expr::List slots, int64_t count) const;

 private:
  // A band works on the rows [start, end), which include its halo, and its results are kept for the
  // rows [first, last). A row is one unit of the split size.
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

// Builds the space of `strategy` with the band count as its last parameter. A candidate must be
// valid at the size of each of its bands, and at the study's `sizes`, for which `parameters` and
// `fixed` were evaluated.
absl::StatusOr<Space> BuildBandedSpace(const Banding& banding, const Strategy& strategy,
                                       const Sizes& sizes, std::vector<Parameter> parameters,
                                       expr::List fixed);

// Returns `plan` with one band that covers the whole run.
v1::Plan InOneBand(v1::Plan plan);

// Returns the plan's longest band as a plan of its own, or `plan` if it has no bands.
v1::Plan LongestBand(v1::Plan plan);

// Returns the shape and size that a buffer has within one band.
v1::Buffer SlicedBuffer(v1::Buffer whole, const v1::Slice& slice);

// The error for a buffer whose first extent uses the split size, but is not that plus a constant.
absl::Status UncuttableError(const BufferSpec& buffer, const std::string& size);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_PLANNING_BANDING_H_
