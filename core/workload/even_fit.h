#ifndef HONE_CORE_WORKLOAD_EVEN_FIT_H_
#define HONE_CORE_WORKLOAD_EVEN_FIT_H_

#include <string>
#include <vector>

#include "core/workload/miniature.h"

namespace hone {

// A candidate at sizes that its tiles divide.
struct EvenFit {
  SizedPlan sized;
  std::string constraint;  // That asks for such sizes, as in "n % 64 == 0".
};

// `ragged` with the sizes rounded up that the launches cut into tiles, and then with its other
// large sizes too. Empty if they all fit already, or cannot change.
std::vector<EvenFit> EvenFits(const Study& study, const Candidate& candidate,
                              const SizedPlan& ragged);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_EVEN_FIT_H_
