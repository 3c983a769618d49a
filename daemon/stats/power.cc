#include "daemon/stats/power.h"

#include <utility>

namespace hone::stats {

std::optional<double> PowerWindow::Add(absl::Duration time, double joules) {
  const std::optional<Reading> before = std::exchange(last_, Reading{time, joules});
  if (!before || joules == before->joules) return std::nullopt;
  if (joules < before->joules) {  // The driver has reset the counter.
    opening_.reset();
    return std::nullopt;
  }
  const Reading step{before->time + (time - before->time) / 2, joules};
  if (!opening_) opening_ = step;
  const absl::Duration length = step.time - opening_->time;
  if (length < least_) return std::nullopt;
  return (step.joules - opening_->joules) / absl::ToDoubleSeconds(length);
}

}  // namespace hone::stats
