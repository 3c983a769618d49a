#include "client/capture/datasets.h"

#include <algorithm>
#include <utility>

#include "client/layer/datasets.h"
#include "core/base/workload_limits.h"
#include "core/workload/files.h"

namespace hone::capture {
namespace {

// How many datasets of this layout fit in a workload, with half of its files left for sources.
size_t DatasetRoom(const layer::LaunchRecord& launch) {
  uint64_t size_bytes = 1;
  uint64_t file_count = 1;
  for (const layer::ArgumentRecord& argument : launch.arguments) {
    if (argument.kind != layer::ArgumentRecord::Kind::kBuffer) continue;
    size_bytes += argument.size_bytes + kMaxTextFileBytes;
    ++file_count;
  }
  return std::min<uint64_t>(
      {layer::kMostDatasets, kMaxWorkloadBytes / size_bytes, kMaxFileCount / 2 / file_count});
}

// Counts the scalars that `launch` is the first to vary, and then those that it gives a new value.
std::pair<int, int> Novelty(const CapturedLaunch& launch,
                            const std::vector<CapturedLaunch>& chosen) {
  std::pair<int, int> novelty;
  for (size_t k = 0; k < launch.record.arguments.size(); ++k) {
    const auto value_of = [&](const CapturedLaunch& it) { return it.record.arguments[k].value; };
    if (std::ranges::count(chosen, value_of(launch), value_of) > 0) continue;
    if (std::ranges::count(chosen, value_of(chosen[0]), value_of) == std::ssize(chosen))
      ++novelty.first;
    ++novelty.second;
  }
  return novelty;
}

}  // namespace

std::vector<CapturedLaunch> ChooseDatasets(std::vector<CapturedLaunch> launches) {
  std::vector<CapturedLaunch> chosen = {launches.front()};
  while (chosen.size() < DatasetRoom(chosen[0].record)) {
    std::erase_if(launches, [&](const CapturedLaunch& launch) {
      return !HaveSameLayout(launch.record, chosen[0].record) ||
             launch.record.contents_hash == chosen.back().record.contents_hash;
    });
    if (launches.empty()) break;
    chosen.push_back(*std::ranges::max_element(
        launches, {}, [&](const CapturedLaunch& launch) { return Novelty(launch, chosen); }));
  }
  return chosen;
}

}  // namespace hone::capture
