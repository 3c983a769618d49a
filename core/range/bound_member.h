#ifndef HONE_CORE_RANGE_BOUND_MEMBER_H_
#define HONE_CORE_RANGE_BOUND_MEMBER_H_

#include <optional>
#include <span>
#include <vector>

#include "core/range/member.h"
#include "core/workload/study.h"
#include "hone/v1/range.pb.h"

namespace hone {

// A member is verified with this many values of the parameters that follow the sizes. Past that, as
// with a macro that is a size itself, those verifications stand for all others.
inline constexpr int kMostVariants = 4;

// Whether ranges can be tuned for the study's objective. A plan in bands cannot be a member.
bool HasRanges(const Study& study);

Member MemberOf(const Study& study, const Candidate& candidate);
// Gives nothing if the workload no longer has the message's strategy.
std::optional<Member> MemberOf(const Workload& workload, const v1::Member& message);
v1::Member Describe(const Workload& workload, const Member& member);

// Whether a trial is the member at some sizes.
bool IsTrialOf(const v1::Member& member, const std::string& strategy_key, const Params& params);

// The member's variant with these parameters, or null.
const v1::VerifiedVariant* FindVariant(const v1::Member& member, const Params& params);
// Whether the member must pass a finalist's checks before it is served with these parameters.
bool NeedsFullChecks(const v1::Member& member, const Params& params);

// The variant whose race check stands for one of these parameters at `sizes`, or null. That is
// their own, or for parameters past kMostVariants any. It does not stand if some size is larger
// there than in a check that ran it unshrunk, since a race may need more work-groups to show.
const v1::VerifiedVariant* FindRaceCheck(const v1::Member& member, const Params& params,
                                         const Sizes& sizes);
inline bool HasRaceCheckFor(const v1::Member& member, const Params& params, const Sizes& sizes) {
  return FindRaceCheck(member, params, sizes) != nullptr;
}

// A member of one workload on one device, which quickly tells where it is valid without a Study.
// Immutable; safe from any thread.
class BoundMember {
 public:
  // Gives nothing if the member is valid at no sizes. The workload must outlive the result.
  static std::optional<BoundMember> Create(const Workload& workload, const v1::Device& device,
                                           const Member& member);

  const Strategy& strategy() const { return *strategy_; }

  // Gives the slots of the strategy's expressions, or nothing if the member is not valid at
  // `sizes`.
  std::optional<expr::List> SlotsAt(std::span<const int64_t> sizes) const;
  // The value of every parameter in a result of SlotsAt().
  Params ParamsIn(const expr::List& slots) const;
  // The values of only those parameters that can differ between sizes.
  std::vector<std::string> SizedValuesIn(const expr::List& slots) const;

 private:
  // A parameter whose list of values depends on the sizes.
  struct SizedParameter {
    const Formula* values;
    size_t slot;
    std::optional<std::string> text;  // Absent if it takes the list's only value.
  };

  BoundMember() = default;

  const Strategy* strategy_ = nullptr;
  expr::List slots_;
  size_t first_size_ = 0;
  std::vector<SizedParameter> sized_parameters_;
  std::vector<expr::Expression> sized_constraints_;
};

}  // namespace hone

#endif  // HONE_CORE_RANGE_BOUND_MEMBER_H_
