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
    Entry& entry = *at->second;
    if (entry.workload != workload || !std::ranges::equal(entry.sizes, sizes, same)) continue;
    if (entry.objective != objective) continue;
    entries_.splice(entries_.begin(), entries_, at->second);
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
  Entry entry{
      .workload = std::string(workload), .objective = objective, .study = study, .hash = hash};
  entry.sizes.reserve(sizes.size());
  for (const Size& size : sizes) entry.sizes.emplace_back(size.name, size.value);
  // Declared before the lock, so that its program is released outside it.
  std::list<Entry> evicted;
  const std::scoped_lock lock(mutex_);
  if (const Entry* const earlier = Locate(hash, workload, sizes, objective)) return earlier->study;
  if (entries_.size() == kMostStudies) Take(std::prev(entries_.end()), evicted);
  entries_.push_front(std::move(entry));
  by_hash_.emplace(hash, entries_.begin());
  return study;
}

void StudyCache::Take(std::list<Entry>::iterator entry, std::list<Entry>& removed) {
  auto indexed = by_hash_.equal_range(entry->hash).first;
  while (indexed->second != entry) ++indexed;
  by_hash_.erase(indexed);
  removed.splice(removed.end(), entries_, entry);
}

void StudyCache::AddOperation(const std::shared_ptr<ServedStudy>& study) {
  const std::scoped_lock lock(mutex_);
  of_operations_.push_back(study);
}

void StudyCache::Withdraw(ServedStudy& study) {
  study.Withdraw();
  std::list<Entry> removed;
  const std::scoped_lock lock(mutex_);
  const auto found =
      std::ranges::find(entries_, &study, [](const Entry& each) { return each.study.get(); });
  if (found != entries_.end()) Take(found, removed);
}

std::vector<std::shared_ptr<ServedStudy>> StudyCache::All() {
  std::vector<std::shared_ptr<ServedStudy>> all;
  const std::scoped_lock lock(mutex_);
  all.reserve(by_hash_.size());
  for (const Entry& entry : entries_) all.push_back(entry.study);
  std::erase_if(of_operations_, [&](const std::weak_ptr<ServedStudy>& each) {
    std::shared_ptr<ServedStudy> study = each.lock();
    if (study == nullptr) return true;
    all.push_back(std::move(study));
    return false;
  });
  return all;
}

}  // namespace hone::library
