#include "core/workload/manifest/bands_reader.h"

#include <algorithm>

#include "core/base/spelling.h"
#include "core/base/status.h"
#include "core/workload/planning/banding.h"

namespace hone {
namespace {

absl::StatusOr<std::string> ReadSplitSize(const TomlEntry& table, const Sizes& sizes) {
  HONE_ASSIGN_OR_RETURN(const TomlEntry entry, table.Require("size"));
  HONE_ASSIGN_OR_RETURN(std::string name, entry.String());
  if (sizes.contains(name)) return name;
  return entry.Error(
      absl::StrCat("unknown size \"", name, "\"", Suggestion(name, SizeNames(sizes))));
}

absl::StatusOr<std::vector<int64_t>> ReadBandCounts(const TomlEntry& entry) {
  HONE_ASSIGN_OR_RETURN(const std::vector<TomlEntry> items, entry.Items(kMaxItems));
  if (items.empty()) return entry.Error("counts has no values; leave it out for Hone's choice");
  std::vector<int64_t> counts;
  for (const TomlEntry& item : items) {
    HONE_ASSIGN_OR_RETURN(const expr::Value count, item.Literal());
    if (!count.is_int() || count.as_int() < 1 || count.as_int() > kMostBands) {
      return item.Error(absl::StrCat("a band count is a whole number from 1 to ", kMostBands));
    }
    if (std::ranges::count(counts, count.as_int()) == 0) counts.push_back(count.as_int());
  }
  return counts;
}

// Whether `extent` is the size in `slot` plus a constant, judging by a few values. Banding checks
// the real values later.
bool GrowsInStep(const Formula& extent, const Sizes& sizes, int slot) {
  expr::List slots = FixedValues(sizes, v1::Device());
  std::optional<int64_t> excess;
  for (const int64_t size : {1 << 20, (1 << 20) + 1, 3 << 20}) {
    slots[slot] = expr::Value(size);
    const absl::StatusOr<int64_t> count = extent.Count(slots, 0);
    if (!count.ok()) return true;  // The extent needs a real device, or other sizes.
    if (excess.value_or(*count - size) != *count - size) return false;
    excess = *count - size;
  }
  return true;
}

absl::StatusOr<bool> IsCut(const BufferSpec& buffer, const Sizes& sizes, const std::string& size) {
  const int slot = SlotOf(sizes, size);
  for (size_t d = 1; d < buffer.shape.size(); ++d) {
    if (!UsesSlot(buffer.shape[d].expression, slot)) continue;
    return buffer.shape[d].Error(absl::StrCat("uses ", size, ", which [bands] splits, but only the",
                                              " first extent of ", buffer.name, " can be cut"));
  }
  if (!buffer.shape.empty() && UsesSlot(buffer.shape[0].expression, slot)) {
    if (GrowsInStep(buffer.shape[0], sizes, slot)) return true;
    return UncuttableError(buffer, size);
  }
  if (!buffer.is_output()) return false;
  return Invalid(buffer.where, ": the shape of output ", buffer.name, " does not start with ", size,
                 ", which [bands] splits, so each band would overwrite the last one's result");
}

absl::Status CheckBandsNameIsFree(const TomlEntry& table, const Workload& workload) {
  const std::string problem =
      absl::StrCat("with [bands], \"", kBandsParameter, "\" is the band count; rename the ");
  if (workload.default_sizes.contains(kBandsParameter)) return table.Error(problem + "size");
  for (const Strategy& strategy : workload.strategies) {
    for (const ParameterSpec& parameter : strategy.parameters) {
      if (parameter.name != kBandsParameter) continue;
      return Invalid(parameter.where, ": ", problem, "parameter");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<BandsSpec> ReadBands(const TomlEntry& table, const Workload& workload) {
  HONE_RETURN_IF_ERROR(table.ExpectKeys({"size", "halo", "counts"}));
  HONE_RETURN_IF_ERROR(CheckBandsNameIsFree(table, workload));
  const Sizes& sizes = workload.default_sizes;
  BandsSpec bands{.where = table.where()};
  HONE_ASSIGN_OR_RETURN(bands.size, ReadSplitSize(table, sizes));
  bands.halo.where = table.where();
  if (const std::optional<TomlEntry> halo = table.Find("halo")) {
    HONE_ASSIGN_OR_RETURN(bands.halo, halo->Parse(FixedNames(sizes)));
    if (UsesSlot(bands.halo.expression, SlotOf(sizes, bands.size))) {
      return bands.halo.Error(absl::StrCat("must not use ", bands.size, ", which is split"));
    }
    if (bands.halo.expression.Slots().empty()) {
      HONE_RETURN_IF_ERROR(bands.halo.Count({}, 0).status());
    }
  }
  if (const std::optional<TomlEntry> counts = table.Find("counts")) {
    HONE_ASSIGN_OR_RETURN(bands.counts, ReadBandCounts(*counts));
  }
  for (const BufferSpec& buffer : workload.buffers) {
    HONE_ASSIGN_OR_RETURN(const bool cut, IsCut(buffer, sizes, bands.size));
    bands.cut.push_back(cut);
  }
  return bands;
}

}  // namespace hone
