#ifndef HONE_DAEMON_TUNING_WRITTEN_ORDER_H_
#define HONE_DAEMON_TUNING_WRITTEN_ORDER_H_

#include <functional>
#include <optional>

#include "core/workload/study.h"

namespace hone {

// The first candidate in the order written that is not `excluded`, as at most `excluded_count` are.
// In a space that is too large to list, those after the first come at random.
std::optional<Candidate> FirstWritten(const Study& study, size_t excluded_count,
                                      const std::function<bool(const Candidate&)>& excluded);

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_WRITTEN_ORDER_H_
