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

// The sizes of every study that has had a winner, in memory, so that a miss need not read them all.
// It may still list a study that has been deleted. Not thread-safe.
class WinnerIndex {
 public:
  // As ResultStore::Neighbors(), within a transaction. The distance is the sum of the sizes'
  // differences in doublings.
  std::vector<Neighbor> Nearest(SqlConnection& db, const Study& study, size_t limit);

 private:
  // Studies that differ only in their sizes.
  struct Family {
    absl::flat_hash_set<int64_t> rows;
    std::vector<std::string> keys;
    // For each of `keys`, a run of values in the order of the sizes' names.
    std::vector<int64_t> sizes;
    std::vector<float> doublings;
    int64_t last_promotion = 0;
  };

  static void CatchUp(SqlConnection& db, const Study& study, Family& family);

  std::map<std::string, Family> families_;
};

}  // namespace hone

#endif  // HONE_DAEMON_STORE_WINNER_INDEX_H_
