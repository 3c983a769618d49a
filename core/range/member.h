#ifndef HONE_CORE_RANGE_MEMBER_H_
#define HONE_CORE_RANGE_MEMBER_H_

#include "core/space/space.h"

namespace hone {

// A strategy with values, which unlike a Candidate has a meaning at all sizes. It leaves out the
// parameters whose only value follows from the sizes.
struct Member {
  int strategy = 0;
  Params params;

  friend auto operator<=>(const Member&, const Member&) = default;
};

}  // namespace hone

#endif  // HONE_CORE_RANGE_MEMBER_H_
