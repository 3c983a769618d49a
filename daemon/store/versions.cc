#include "daemon/store/versions.h"

namespace hone {

std::shared_ptr<const Study> RecreateStudy(const std::shared_ptr<const Workload>& workload,
                                           const StoredStudy& stored) {
  // Datasets may share their sizes.
  std::vector<std::string> datasets = NamesOf(workload->datasets);
  datasets.insert(datasets.begin(), "");
  for (const std::string& dataset : datasets) {
    const auto study = Study::Create(workload, stored.sizes, stored.device, stored.cache_mode,
                                     stored.objective, Listing::kFirstOnly, {dataset});
    if (study.ok() && (*study)->key() == stored.key) return *study;
  }
  return nullptr;
}

std::set<std::string> StrategiesInUse(const StoredStudy& study, const Versions& versions) {
  std::set<std::string> keys;
  for (const std::shared_ptr<const Workload>& version : versions) {
    // A different basis may still give the same study, as the shapes "n" and "1 * n" do.
    if (version->basis != study.basis && RecreateStudy(version, study) == nullptr) continue;
    for (const Strategy& strategy : version->strategies) keys.insert(strategy.key);
  }
  return keys;
}

}  // namespace hone
