#ifndef HONE_CORE_RANGE_SERVED_PORTFOLIO_H_
#define HONE_CORE_RANGE_SERVED_PORTFOLIO_H_

#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/range/bound_member.h"
#include "core/range/spans.h"

namespace hone {

// Fails with INVALID_ARGUMENT unless the portfolio is within its limits and safe to evaluate. One
// from an archive, a database or a daemon must pass this before any other use.
absl::Status CheckPortfolio(const v1::Portfolio& portfolio);

v1::Selector Describe(const Selector& selector);

// A portfolio as the daemon, libhone and an exported header use it, for one version of its workload
// on one device. Immutable; safe from any thread.
class ServedPortfolio {
 public:
  // Leaves out the members that this version has retired, and all trust if the portfolio was made
  // for another. The workload must outlive the result.
  static absl::StatusOr<ServedPortfolio> Create(const Workload& workload, const v1::Device& device,
                                                v1::Portfolio portfolio);

  const v1::Portfolio& message() const { return message_; }
  const Selector& selector() const { return selector_; }
  // Null for a member that is left out.
  const BoundMember* member(int position) const {
    return members_[position] ? &*members_[position] : nullptr;
  }

  // Gives the member's candidate in `study`, or nothing if it is not valid there.
  std::optional<Candidate> CandidateIn(const Study& study, int position) const;

  // Whether the member counts as checked in range at `sizes`, where the workload's buffers are
  // `buffer_bytes` large.
  bool IsTrusted(int position, std::span<const int64_t> sizes,
                 std::span<const int64_t> buffer_bytes) const;

  // Whether the selector has been trained at sizes within a few doublings of these.
  bool IsTrainedNear(std::span<const int64_t> sizes) const;

 private:
  ServedPortfolio() = default;

  v1::Portfolio message_;
  Selector selector_;
  std::vector<std::optional<BoundMember>> members_;
};

}  // namespace hone

#endif  // HONE_CORE_RANGE_SERVED_PORTFOLIO_H_
