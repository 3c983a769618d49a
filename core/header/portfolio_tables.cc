#include "core/header/portfolio_tables.h"

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/status.h"
#include "core/header/fill_function.h"
#include "core/range/served_portfolio.h"

namespace hone::header {
namespace {

// Nine digits give back the very same float.
std::string Literal(float number) {
  return absl::StrFormat("%.8ef", std::abs(number) < 1e-30f ? 0 : number);
}

template <typename T>
std::string NumberTable(const char* type, const std::vector<T>& numbers, Definitions& definitions) {
  constexpr size_t kNumbersInALine = 6;
  std::string rows;
  for (size_t k = 0; k < numbers.size(); ++k) {
    rows += k % kNumbersInALine == 0 ? "\n  " : " ";
    if constexpr (std::is_same_v<T, float>) {
      absl::StrAppend(&rows, Literal(numbers[k]), ",");
    } else {
      absl::StrAppend(&rows, numbers[k], ",");
    }
  }
  return definitions.Table(type, rows.substr(1) + "\n");
}

// Returns the member's row of the table, as a hone_impl_member.
std::string MemberRow(const ExportedStudy& entry, const v1::Member& member,
                      const BoundMember* bound, Definitions& definitions) {
  std::vector<std::string> fills;
  for (const v1::VerifiedVariant& variant : member.variants()) {
    const ExportedStudy winner{.workload = entry.workload,
                               .sizes = {variant.sizes().begin(), variant.sizes().end()},
                               .device = entry.device,
                               .strategy = bound != nullptr ? bound->strategy().name : "",
                               .params = {variant.params().begin(), variant.params().end()},
                               .compile = entry.compile};
    if (!member.failure().empty() ||
        SizeNames(winner.sizes) != SizeNames(entry.workload->default_sizes)) {
      continue;
    }
    if (const auto fill = DefineWinner(winner, definitions); fill.ok()) fills.push_back(*fill);
  }
  fills.resize(kMostVariants, "NULL");
  std::vector<int64_t> trust;
  for (const v1::Span& span : member.trust().spans()) {
    trust.insert(trust.end(), {span.low(), span.high(), span.step()});
  }
  const auto& most_bytes = member.trust().most_bytes();
  trust.insert(trust.end(), most_bytes.begin(), most_bytes.end());
  const bool has_trust =
      member.has_trust() && most_bytes.size() == std::ssize(entry.workload->buffers);
  return absl::StrCat("  {{", absl::StrJoin(fills, ", "), "}, ",
                      has_trust ? NumberTable("int64_t", trust, definitions) : "NULL", "},\n");
}

}  // namespace

absl::StatusOr<std::string> DefinePortfolio(const ExportedStudy& entry, Definitions& definitions) {
  HONE_ASSIGN_OR_RETURN(const ServedPortfolio served,
                        ServedPortfolio::Create(*entry.workload, entry.device, *entry.portfolio));
  std::string members;
  for (int k = 0; k < served.message().members_size(); ++k) {
    members += MemberRow(entry, served.message().members(k), served.member(k), definitions);
  }
  const Selector& selector = served.selector();
  std::string tilings;
  for (const Tiling& tiling : selector.tilings) {
    absl::StrAppendFormat(&tilings, "  {%d, %d, %d, %d, %d, %d, %s},\n", tiling.first,
                          tiling.second, tiling.first_tile, tiling.second_tile, tiling.slots,
                          tiling.splits, Literal(tiling.slope));
  }
  const std::vector<std::string> fields = {
      absl::StrCat(selector.size_count(), ", ", selector.offsets.size(), ", ",
                   selector.fastest.size()),
      NumberTable("int64_t", selector.points, definitions),
      NumberTable("int32_t", selector.fastest, definitions),
      NumberTable("float", selector.scales, definitions),
      NumberTable("float", selector.coordinates, definitions),
      NumberTable("float", selector.weights, definitions),
      NumberTable("float", selector.offsets, definitions),
      definitions.Table("$_impl_tiling", tilings)};
  const std::string member_table = definitions.Table("$_impl_member", members);
  const std::string driver = definitions.String(entry.device.driver_version());
  return definitions.Table(
      "$_impl_portfolio", absl::StrCat("  {{", absl::StrJoin(fields, ", "), "},\n   ", member_table,
                                       ", ", driver, "},\n"));
}

}  // namespace hone::header
