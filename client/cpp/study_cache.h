#ifndef HONE_CLIENT_CPP_STUDY_CACHE_H_
#define HONE_CLIENT_CPP_STUDY_CACHE_H_

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "client/cpp/served_study.h"
#include "hone/client.h"

namespace hone::library {

// The studies used last, by the workload and sizes as a call writes them. Safe from any thread.
class StudyCache {
 public:
  // Null if it is not here. Allocates nothing.
  std::shared_ptr<ServedStudy> Find(std::string_view workload, List<Size> sizes,
                                    Objective objective);
  // Returns what the cache holds afterwards: another thread may have added it first.
  std::shared_ptr<ServedStudy> Add(std::string_view workload, List<Size> sizes, Objective objective,
                                   std::shared_ptr<ServedStudy> study);
  // Has All() list an operation's study for as long as that lives.
  void AddOperation(const std::shared_ptr<ServedStudy>& study);
  // Marks the study as withdrawn, and takes it out unless it is an operation's.
  void Withdraw(ServedStudy& study);
  std::vector<std::shared_ptr<ServedStudy>> All();

 private:
  static constexpr size_t kMostStudies = 1000;

  struct Entry {
    std::string workload;
    std::vector<std::pair<std::string, int64_t>> sizes;
    Objective objective;
    std::shared_ptr<ServedStudy> study;
    size_t hash;
  };

  Entry* Locate(size_t hash, std::string_view workload, List<Size> sizes, Objective objective);

  // Takes the entry out of the cache, and adds it to `removed`.
  void Take(std::list<Entry>::iterator entry, std::list<Entry>& removed);

  std::mutex mutex_;
  std::list<Entry> entries_;  // The one used last comes first.
  std::unordered_multimap<size_t, std::list<Entry>::iterator> by_hash_;
  std::vector<std::weak_ptr<ServedStudy>> of_operations_;
};

}  // namespace hone::library

#endif  // HONE_CLIENT_CPP_STUDY_CACHE_H_
