#ifndef HONE_DAEMON_STORE_WINNER_INDEX_H_
#define HONE_DAEMON_STORE_WINNER_INDEX_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/workload/study.h"
#include "daemon/store/database.h"

namespace hone {

struct Neighbor {
  std::string study_key;
  Sizes sizes;
};

// Keeps in memory the sizes of every study that has had a winner, so that a query at new sizes need
// not read them all. It may still list a study that has been deleted. Not thread-safe.
class WinnerIndex {
 public:
  // Implements ResultStore::Neighbors(). The distance between two studies is the sum of the
  // differences in their sizes, counted in doublings.
  std::vector<Neighbor> Nearest(SqlConnection& db, const Study& study, size_t limit);

 private:
  // Studies that differ only in their sizes.
  struct SiblingGroup {
    absl::flat_hash_set<int64_t> rows;
    std::vector<std::string> keys;
    // These hold one value for each size of each study in `keys`, in the order of the sizes' names.
    std::vector<int64_t> sizes;
    std::vector<float> doublings;
    int64_t last_promotion = 0;
  };

  static void CatchUp(SqlConnection& db, const Study& study, SiblingGroup& group);

  std::map<std::string, SiblingGroup> groups_;
};

}  // namespace hone

#endif  // HONE_DAEMON_STORE_WINNER_INDEX_H_
