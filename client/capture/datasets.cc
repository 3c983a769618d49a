#include "client/capture/datasets.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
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
  const auto count_alike = [&](const CapturedLaunch& launch) {
    return std::ranges::count_if(launches, [&](const CapturedLaunch& other) {
      return HaveSameLayout(launch.record, other.record);
    });
  };
  std::vector<CapturedLaunch> chosen = {*std::ranges::max_element(launches, {}, count_alike)};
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

std::vector<std::string> FrozenScalars(const std::vector<CapturedLaunch>& launches,
                                       const std::set<size_t>& varied) {
  const std::vector<CapturedLaunch> chosen = ChooseDatasets(launches);
  std::vector<std::string> names;
  for (size_t k = 0; k < chosen[0].record.arguments.size(); ++k) {
    const layer::ArgumentRecord& argument = chosen[0].record.arguments[k];
    const auto differs = [&](const CapturedLaunch& other) {
      return k < other.record.arguments.size() && other.record.arguments[k].value != argument.value;
    };
    if (argument.kind == layer::ArgumentRecord::Kind::kScalar &&
        std::ranges::none_of(chosen, differs) &&
        (varied.contains(k) || std::ranges::any_of(launches, differs))) {
      names.push_back(argument.name.empty() ? absl::StrCat("argument ", k + 1) : argument.name);
    }
  }
  return names;
}

std::string FrozenNotice(const std::vector<std::string>& names) {
  return absl::StrCat("the program varied ", absl::StrJoin(names, ", "),
                      ", but the workload checks only one value",
                      names.size() > 1 ? " of each" : "");
}

}  // namespace hone::capture
