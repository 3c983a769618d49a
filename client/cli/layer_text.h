// The reports of `hone record` and `hone run`.

#ifndef HONE_CLIENT_CLI_LAYER_TEXT_H_
#define HONE_CLIENT_CLI_LAYER_TEXT_H_

#include <string>

#include "hone/v1/layer.pb.h"

namespace hone::cli {

std::string ReportText(const v1::RecordReport& report);
std::string ReportText(const v1::RunReport& report);

}  // namespace hone::cli

#endif  // HONE_CLIENT_CLI_LAYER_TEXT_H_
