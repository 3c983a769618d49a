#ifndef HONE_DAEMON_COUNTER_SHADOW_MEMORY_H_
#define HONE_DAEMON_COUNTER_SHADOW_MEMORY_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/container/flat_hash_map.h"
#include "daemon/counter/marks.h"

namespace hone::counter {

// The mark and the time of the last store to each byte of one address space, in sparse pages.
class ShadowMemory {
 public:
  struct Cell {
    Mark mark;
    uint16_t time = 0;  // When the byte was last stored; 0 if never.
  };

  Cell Get(size_t address) {
    const Page* page = Find(address / kPageCells);
    return page == nullptr ? Cell() : (*page)[address % kPageCells];
  }

  Cell& At(size_t address) {
    if (Find(address / kPageCells) == nullptr) {
      latest_ = (pages_[address / kPageCells] = std::make_unique<Page>()).get();
    }
    return (*latest_)[address % kPageCells];
  }

  bool empty() const { return pages_.empty(); }

  // Calls visit(address, cell), in any order, for each byte of each page that has had a store.
  template <typename Visit>
  void ForEach(Visit visit) const {
    for (const auto& [number, page] : pages_) {
      for (size_t k = 0; k < kPageCells; ++k) visit(number * kPageCells + k, (*page)[k]);
    }
  }

 private:
  static constexpr size_t kPageCells = 256;
  using Page = std::array<Cell, kPageCells>;

  Page* Find(size_t number) {
    if (number != latest_number_) {
      const auto found = pages_.find(number);
      latest_ = found == pages_.end() ? nullptr : found->second.get();
      latest_number_ = number;
    }
    return latest_;
  }

  absl::flat_hash_map<size_t, std::unique_ptr<Page>> pages_;
  size_t latest_number_ = SIZE_MAX;
  Page* latest_ = nullptr;
};

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_SHADOW_MEMORY_H_
