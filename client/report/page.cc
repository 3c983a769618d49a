#include "client/report/page.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "core/base/proto_json.h"
#include "core/base/status.h"
#include "hone/report/page_text.h"

namespace hone::report {

absl::StatusOr<std::string> WritePage(const v1::Report& report) {
  HONE_ASSIGN_OR_RETURN(std::string json, ProtoJson(report, JsonLayout::kOneLine));
  // Only "</script" and "<!--" mean anything to HTML within a script element.
  absl::StrReplaceAll({{"<", "\\u003c"}}, &json);

  const auto base64 = [](const char* hex) {
    return absl::Base64Escape(absl::HexStringToBytes(hex));
  };
  // All are replaced in one pass, so that the data is not searched for placeholders.
  return absl::StrReplaceAll(kPageHtml, {{"{{style_hash}}", base64(kPageStyleSha256)},
                                         {"{{script_hash}}", base64(kPageScriptSha256)},
                                         {"{{style}}", kPageStyle},
                                         {"{{script}}", kPageScript},
                                         {"{{data}}", json}});
}

}  // namespace hone::report
