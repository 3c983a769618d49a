#include "client/cpp/explanation.h"

#include <string>

#include "client/cpp/plain_json.h"

namespace hone::library {
namespace {

// Adds the record's own numbers and words, under `prefix`.
void AddRecord(const std::string& prefix, const nlohmann::json& record, Explanation& explanation) {
  for (const auto& [name, value] : record.items()) {
    const std::string path = prefix + "." + name;
    if (value.is_number()) explanation.figures[path] = value.get<double>();
    if (value.is_boolean()) explanation.figures[path] = value.get<bool>() ? 1 : 0;
    if (value.is_string()) explanation.words[path] = value.get<std::string>();
  }
}

}  // namespace

Explanation ToExplanation(const v1::GetProfileResponse& response) {
  Explanation explanation{.findings = {response.findings().begin(), response.findings().end()},
                          .omissions = {response.omissions().begin(), response.omissions().end()}};
  nlohmann::json all = PlainJson(response);
  for (const char* name :
       {"best", "timings", "roofline", "execution_stats", "peaks", "device_stats"}) {
    AddRecord(name, all[name], explanation);
  }
  for (const std::string name : {"params", "profile", "live_profile"}) {
    AddRecord("best." + name, all["best"][name], explanation);
  }
  return explanation;
}

}  // namespace hone::library
