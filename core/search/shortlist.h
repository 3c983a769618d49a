#ifndef HONE_CORE_SEARCH_SHORTLIST_H_
#define HONE_CORE_SEARCH_SHORTLIST_H_

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/search/gaussian_process.h"
#include "core/search/hyperparameters.h"
#include "core/space/space.h"

namespace hone {

// The untried choices that a model compares. It is a bounded subset of a space of any size.
class Shortlist {
 public:
  struct ListedChoice {
    SpaceChoice choice;
    Point point;
    bool open = true;       // Whether the choice is still untried.
    bool expanded = false;  // Whether its neighbours have been added.
  };

  int size() const { return static_cast<int>(entries_.size()); }
  bool contains(const SpaceChoice& choice) const { return positions_.contains(choice); }

  // Requires !contains(choice). The caller adds `point` to its model as the next query.
  void Add(SpaceChoice choice, Point point);
  // Marks `choice` as tried, if it is on the list.
  void Close(const SpaceChoice& choice);

  // Returns the open entry with the highest expected improvement, or null. Add() invalidates it.
  ListedChoice* Best(const GaussianProcess& model);

  // Keeps only the `count` best open entries, and returns their points for a new model's queries.
  std::vector<Point> Prune(const GaussianProcess& model, int count);

 private:
  std::vector<ListedChoice> entries_;  // In the order of the model's queries.
  absl::flat_hash_map<SpaceChoice, int> positions_;
};

}  // namespace hone

#endif  // HONE_CORE_SEARCH_SHORTLIST_H_
