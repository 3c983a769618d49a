#include "core/workload/manifest/table_reader.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/base/digest.h"
#include "core/base/status.h"
#include "core/workload/data/npy.h"

namespace hone {

expr::Constants ReadTables(const TomlEntry& table, Workload& workload, Files& files) {
  constexpr int64_t kMostTableBytes = 2 * expr::kMaxListLength * sizeof(double);
  expr::Constants tables;
  int64_t total_bytes = 0;
  for (const TomlEntry& member : table.Members()) {
    CheckIdentifier(member);
    if (workload.default_sizes.contains(member.key())) {
      member.Refuse(member.key(), " is already a size's name");
    }
    const std::string where = absl::StrCat(member.where(), ": ", member.String());
    const auto file = files.Share(OrThrow(At(where, files.Read(member.String(), kMostTableBytes))));
    const NpyArray array = OrThrow(At(where, ParseNpy(file, ElementOf(v1::ELEMENT_TYPE_DOUBLE))));
    if ((total_bytes += std::ssize(array.bytes)) > kMostTableBytes) {
      member.Refuse("the tables together are larger than the limit of ", kMostTableBytes >> 20,
                    " MiB");
    }
    expr::List items;
    for (size_t at = 0; at < array.bytes.size(); at += sizeof(double)) {
      double number = 0;
      std::memcpy(&number, &array.bytes[at], sizeof number);
      const bool is_whole = std::abs(number) < 0x1p53 && number == std::trunc(number);
      items.push_back(is_whole ? expr::Value(static_cast<int64_t>(number)) : expr::Value(number));
    }
    tables[member.key()] = expr::Value(std::move(items));
    workload.table_digests[member.key()] = Digest(array.bytes);
  }
  return tables;
}

}  // namespace hone
