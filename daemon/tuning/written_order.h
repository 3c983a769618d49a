#ifndef HONE_DAEMON_TUNING_WRITTEN_ORDER_H_
#define HONE_DAEMON_TUNING_WRITTEN_ORDER_H_

#include <functional>
#include <optional>

#include "core/workload/study.h"

namespace hone {

// The first candidate in the order written for which `excluded` is false. At most `excluded_count`
// candidates may be excluded. In a space that is too large to list, the candidates after the first
// come at random.
std::optional<Candidate> FirstWritten(const Study& study, size_t excluded_count,
                                      const std::function<bool(const Candidate&)>& excluded);

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_WRITTEN_ORDER_H_
