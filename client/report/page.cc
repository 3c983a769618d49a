#include "client/report/page.h"

#include <google/protobuf/util/json_util.h>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "hone/report/page_text.h"

namespace hone::report {

absl::StatusOr<std::string> WritePage(const v1::Report& report) {
  google::protobuf::util::JsonPrintOptions options;
  options.always_print_primitive_fields = true;
  options.preserve_proto_field_names = true;
  std::string json;
  const auto status = google::protobuf::util::MessageToJsonString(report, &json, options);
  if (!status.ok()) return absl::InternalError(status.ToString());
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
