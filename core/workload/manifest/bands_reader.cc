#include "core/workload/manifest/bands_reader.h"

#include <algorithm>

#include "core/base/spelling.h"
#include "core/workload/planning/banding.h"

namespace hone {
namespace {

std::string ReadSplitSize(const TomlEntry& table, const Sizes& sizes) {
  const TomlEntry entry = table.Require("size");
  std::string name = entry.String();
  if (sizes.contains(name)) return name;
  entry.Refuse("unknown size \"", name, "\"", Suggestion(name, SizeNames(sizes)));
}

std::vector<int64_t> ReadBandCounts(const TomlEntry& entry) {
  const std::vector<TomlEntry> items = entry.Items();
  if (items.empty()) entry.Refuse("counts has no values; leave it out for Hone's choice");
  std::vector<int64_t> counts;
  for (const TomlEntry& item : items) {
    const expr::Value count = item.Literal();
    if (!count.is_int() || count.as_int() < 1 || count.as_int() > kMostBands) {
      item.Refuse("a band count is a whole number from 1 to ", kMostBands);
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

bool IsCut(const BufferSpec& buffer, const Sizes& sizes, const std::string& size) {
  const int slot = SlotOf(sizes, size);
  for (size_t d = 1; d < buffer.shape.size(); ++d) {
    if (!UsesSlot(buffer.shape[d].expression, slot)) continue;
    throw buffer.shape[d].Error("uses ", size, ", which [bands] splits, but only the",
                                " first extent of ", buffer.name, " can be cut");
  }
  if (!buffer.shape.empty() && UsesSlot(buffer.shape[0].expression, slot)) {
    if (GrowsInStep(buffer.shape[0], sizes, slot)) return true;
    throw UncuttableError(buffer, size);
  }
  if (!buffer.is_output()) return false;
  throw Invalid(buffer.where, ": the shape of output ", buffer.name, " does not start with ", size,
                ", which [bands] splits, so each band would overwrite the last one's result");
}

void CheckBandsNameIsFree(const TomlEntry& table, const Workload& workload) {
  const std::string problem =
      absl::StrCat("with [bands], \"", kBandsParameter, "\" is the band count; rename the ");
  if (workload.default_sizes.contains(kBandsParameter)) table.Refuse(problem + "size");
  for (const Strategy& strategy : workload.strategies) {
    for (const ParameterSpec& parameter : strategy.parameters) {
      if (parameter.name != kBandsParameter) continue;
      throw Invalid(parameter.where, ": ", problem, "parameter");
    }
  }
}

}  // namespace

BandsSpec ReadBands(const TomlEntry& table, const Workload& workload) {
  table.ExpectKeys({"size", "halo", "counts"});
  CheckBandsNameIsFree(table, workload);
  for (const BufferSpec& buffer : workload.buffers) {
    if (!buffer.valid && !buffer.any_order && !buffer.traits.has_image()) continue;
    table.Refuse("buffer ", buffer.name,
                 " cannot be cut into bands, since it has valid, order or image");
  }
  for (const Strategy& strategy : workload.strategies) {
    if (strategy.prepare.empty()) continue;
    table.Refuse("strategy ", strategy.name, " prepares whole buffers, so it cannot run in bands");
  }
  const Sizes& sizes = workload.default_sizes;
  BandsSpec bands{.where = table.where()};
  bands.size = ReadSplitSize(table, sizes);
  bands.halo.where = table.where();
  if (const std::optional<TomlEntry> halo = table.Find("halo")) {
    bands.halo = halo->Parse(FixedNames(sizes));
    if (UsesSlot(bands.halo.expression, SlotOf(sizes, bands.size))) {
      throw bands.halo.Error("must not use ", bands.size, ", which is split");
    }
    if (bands.halo.expression.Slots().empty()) OrThrow(bands.halo.Count({}, 0));
  }
  if (const std::optional<TomlEntry> counts = table.Find("counts")) {
    bands.counts = ReadBandCounts(*counts);
  }
  for (const BufferSpec& buffer : workload.buffers) {
    bands.cut.push_back(IsCut(buffer, sizes, bands.size));
  }
  return bands;
}

}  // namespace hone
