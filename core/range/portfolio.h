#ifndef HONE_CORE_RANGE_PORTFOLIO_H_
#define HONE_CORE_RANGE_PORTFOLIO_H_

#include <vector>

namespace hone {

// The loss of a candidate at sizes where it is not valid.
inline constexpr float kInvalidLoss = 8;

// Picks up to `most` candidates that between them have a small weighted loss in every row, and
// gives their positions. `losses` has, for each candidate, its loss in each row. A candidate is
// left out unless it lowers the mean loss by `least_gain`. The first is valid in as many rows as
// any, so that it is likely to be valid at unseen sizes too. Pure.
std::vector<int> PickPortfolio(const std::vector<std::vector<float>>& losses,
                               const std::vector<double>& weights, int most, double least_gain);

}  // namespace hone

#endif  // HONE_CORE_RANGE_PORTFOLIO_H_
