#include "core/search/shortlist.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace hone {

void Shortlist::Add(SpaceChoice choice, Point point) {
  positions_.emplace(choice, size());
  entries_.push_back({std::move(choice), std::move(point)});
}

void Shortlist::Close(const SpaceChoice& choice) {
  const auto found = positions_.find(choice);
  if (found != positions_.end()) entries_[found->second].open = false;
}

Shortlist::ListedChoice* Shortlist::Best(const GaussianProcess& model) {
  ListedChoice* best = nullptr;
  double highest = -1;
  for (int i = 0; i < size(); ++i) {
    if (!entries_[i].open || model.ImprovementBound(i) <= highest) continue;
    const double improvement = model.ExpectedImprovement(i);
    if (improvement > highest) {
      highest = improvement;
      best = &entries_[i];
    }
  }
  return best;
}

std::vector<Point> Shortlist::Prune(const GaussianProcess& model, int count) {
  std::vector<std::pair<double, int>> ranking;
  for (int i = 0; i < size(); ++i) {
    if (entries_[i].open) ranking.emplace_back(-model.ExpectedImprovement(i), i);
  }
  std::ranges::sort(ranking);
  if (std::ssize(ranking) > count) ranking.resize(count);
  std::vector<ListedChoice> old = std::exchange(entries_, {});
  positions_.clear();
  std::vector<Point> points;
  for (const auto& [loss, i] : ranking) {
    points.push_back(old[i].point);
    Add(std::move(old[i].choice), std::move(old[i].point));
  }
  return points;
}

}  // namespace hone
