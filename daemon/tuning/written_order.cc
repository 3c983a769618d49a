#include "daemon/tuning/written_order.h"

#include <algorithm>

namespace hone {

std::optional<Candidate> FirstWritten(const Study& study, size_t excluded_count,
                                      const std::function<bool(const Candidate&)>& excluded) {
  for (int strategy = 0; strategy < std::ssize(study.spaces()); ++strategy) {
    const Space& space = study.spaces()[strategy];
    const double reach = std::min(space.size(), static_cast<double>(excluded_count + 1));
    Rng rng(0);
    for (uint64_t index = 0; static_cast<double>(index) < reach; ++index) {
      Candidate candidate{strategy, space.First()};
      if (index > 0) candidate.choice = space.listed() ? space.At(index) : space.Sample(rng);
      if (!excluded(candidate)) return candidate;
    }
  }
  return std::nullopt;
}

}  // namespace hone
