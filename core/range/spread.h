#ifndef HONE_CORE_RANGE_SPREAD_H_
#define HONE_CORE_RANGE_SPREAD_H_

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "core/range/member.h"
#include "core/workload/study.h"

namespace hone {

// Chooses few candidates that between them have every value of every parameter.
class Spread {
 public:
  // Each strategy gets at least the first, if it has so many, and by default at most the second.
  static constexpr int kLeastCandidates = 8;
  static constexpr int kMostCandidates = 256;

  explicit Spread(uint64_t seed, int most_candidates = kMostCandidates)
      : rng_(seed), most_candidates_(most_candidates) {}

  // Adds candidates for the values that are valid in this study and are still missing. Studies may
  // differ in their sizes. Gives those that it has added.
  std::vector<Candidate> Cover(const Study& study);

  // Whether the study has a strategy or a value that no earlier one had. Its spaces need not be
  // listed.
  bool HasNews(const Study& study) const;

  // Each strategy's default comes before its others.
  const std::vector<Member>& members() const { return members_; }
  // The values, such as "tiled TILE=48", that no chosen candidate has.
  std::vector<std::string> MissingValues() const;

 private:
  using Value =
      std::tuple<int, std::string, std::string>;  // A strategy, a name and a macro's text.

  void CoverStrategy(const Study& study, int strategy, std::vector<Candidate>& added);
  std::vector<SpaceChoice> DrawChoices(const Space& space);

  Rng rng_;
  int most_candidates_;
  std::vector<Member> members_;
  std::map<Value, std::string> missing_;  // With the strategy's name.
  std::set<Value> covered_;
};

}  // namespace hone

#endif  // HONE_CORE_RANGE_SPREAD_H_
