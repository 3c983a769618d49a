#include "client/cpp/study_cache.h"

#include <algorithm>

#include "absl/hash/hash.h"

namespace hone::library {
namespace {

size_t KeyHash(std::string_view workload, List<Size> sizes) {
  size_t hash = absl::HashOf(workload);
  for (const Size& size : sizes) hash = absl::HashOf(hash, size.value);
  return hash;
}

}  // namespace

StudyCache::Entry* StudyCache::Locate(size_t hash, std::string_view workload, List<Size> sizes,
                                      Objective objective) {
  const auto same = [](const auto& kept, const Size& size) {
    return kept.second == size.value && kept.first == size.name;
  };
  for (auto at = by_hash_.find(hash); at != by_hash_.end() && at->first == hash; ++at) {
    Entry& entry = at->second;
    if (entry.workload != workload || !std::ranges::equal(entry.sizes, sizes, same)) continue;
    if (entry.objective != objective) continue;
    entry.last_use = ++use_count_;
    return &entry;
  }
  return nullptr;
}

std::shared_ptr<ServedStudy> StudyCache::Find(std::string_view workload, List<Size> sizes,
                                              Objective objective) {
  const size_t hash = KeyHash(workload, sizes);
  const std::scoped_lock lock(mutex_);
  const Entry* const entry = Locate(hash, workload, sizes, objective);
  return entry == nullptr ? nullptr : entry->study;
}

std::shared_ptr<ServedStudy> StudyCache::Add(std::string_view workload, List<Size> sizes,
                                             Objective objective,
                                             std::shared_ptr<ServedStudy> study) {
  const size_t hash = KeyHash(workload, sizes);
  Entry entry{.workload = std::string(workload), .objective = objective, .study = study};
  for (const Size& size : sizes) entry.sizes.emplace_back(size.name, size.value);
  // Declared before the lock, so that its program is released outside it.
  decltype(by_hash_)::node_type evicted;
  const std::scoped_lock lock(mutex_);
  if (const Entry* const earlier = Locate(hash, workload, sizes, objective)) return earlier->study;
  if (by_hash_.size() == kMostStudies) {
    evicted = by_hash_.extract(std::ranges::min_element(
        by_hash_, {}, [](const auto& item) { return item.second.last_use; }));
  }
  entry.last_use = ++use_count_;
  by_hash_.emplace(hash, std::move(entry));
  return study;
}

void StudyCache::Remove(const ServedStudy& study) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(by_hash_, [&](const auto& entry) { return entry.second.study.get() == &study; });
}

std::vector<std::shared_ptr<ServedStudy>> StudyCache::All() {
  std::vector<std::shared_ptr<ServedStudy>> all;
  const std::scoped_lock lock(mutex_);
  all.reserve(by_hash_.size());
  for (const auto& [hash, entry] : by_hash_) all.push_back(entry.study);
  return all;
}

}  // namespace hone::library
