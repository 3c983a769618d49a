#include "runtime/module_cache.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace hone::runtime {

std::shared_ptr<ModuleCache::Entry> ModuleCache::EntryFor(const v1::Plan& plan) {
  const absl::MutexLock lock(&mutex_);
  std::erase_if(entries_, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<Entry>& known = entries_[{
      plan.source(), absl::StrCat(plan.build_options(), "\n", absl::StrJoin(plan.kernels(), ";"),
                                  "\n", absl::StrJoin(plan.symbols(), ";"), "\n", plan.target())}];
  std::shared_ptr<Entry> entry = known.lock();
  if (entry == nullptr) known = entry = std::make_shared<Entry>();
  kept_.remove(entry);
  kept_.push_front(entry);
  if (kept_.size() > kept_count_) kept_.pop_back();
  return entry;
}

std::shared_ptr<Module> ModuleCache::Get(const v1::Plan& plan) {
  const std::shared_ptr<Entry> entry = EntryFor(plan);
  const absl::MutexLock lock(&entry->building);
  if (entry->module == nullptr) entry->module = compiler_.Compile(plan);
  return {entry, entry->module.get()};
}

}  // namespace hone::runtime
