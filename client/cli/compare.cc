// hone compare.

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "client/cli/command.h"
#include "client/cli/daemon_control.h"
#include "client/cli/format.h"
#include "client/cli/shared_options.h"
#include "core/base/durations.h"
#include "core/base/status.h"

namespace hone::cli {
namespace {

absl::StatusOr<double> ParsePercentage(const std::string& text) {
  absl::string_view number = text;
  double percent = 0;
  // Without its sign, 0.1 could be meant as a tenth or as a thousandth.
  if ((absl::ConsumeSuffix(&number, "%") || number == "0") && absl::SimpleAtod(number, &percent))
    return percent / 100;
  return Invalid("--max-slowdown ", text, ": write a percentage, such as 5%");
}

Row VersionRow(const char* label, const v1::ComparedVersion& version) {
  const double score = version.median_score();
  const bool is_energy =
      RulesOf(version.study().objective()).Measure().quantity == Quantity::kEnergy;
  return {label, is_energy ? EnergyText(score) : TimeText(ToProto(absl::Seconds(score))),
          TrialText(version.trial())};
}

std::string CompareText(const v1::CompareResult& result) {
  return absl::StrCat(
      StudyText(result.new_version().study()), "\n",
      Table({VersionRow("old", result.old_version()), VersionRow("new", result.new_version())}),
      absl::StrFormat("new / old: %.3f (95%%: %.3f to %.3f), from %d interleaved rounds\n",
                      result.ratio(), result.lower(), result.upper(), result.round_count()));
}

}  // namespace

absl::Status CompareCommand(Command& command) {
  std::string old_version;
  std::string new_version;
  StudyOptions study;
  JobBounds bounds;
  std::optional<std::string> max_slowdown;
  command.add_option("OLD", old_version, "A workload's name, folder or manifest, or an archive")
      ->required();
  command.add_option("NEW", new_version, "The version to judge, likewise")->required();
  study.AddSelectorOptions(command);
  bounds.AddAll(command);
  command
      .add_option("--max-slowdown", max_slowdown,
                  "Fail if NEW is surely slower by more than this [5%]")
      ->type_name("PERCENT");
  HONE_RETURN_IF_ERROR(command.ReadArguments());

  v1::CompareRequest request;
  if (max_slowdown) {
    HONE_ASSIGN_OR_RETURN(const double fraction, ParsePercentage(*max_slowdown));
    request.set_max_slowdown(fraction);
  }
  HONE_ASSIGN_OR_RETURN(*request.mutable_options(), bounds.Parse());
  HONE_ASSIGN_OR_RETURN(*request.mutable_selector(), study.ParseSelector());
  HONE_ASSIGN_OR_RETURN(const rpc::Client client, Connect());
  HONE_ASSIGN_OR_RETURN(*request.mutable_old_version(), client.RegisterVersion(old_version));
  HONE_ASSIGN_OR_RETURN(*request.mutable_new_version(), client.RegisterVersion(new_version));

  v1::CompareResponse response;
  HONE_RETURN_IF_ERROR(client.Stream(request, response, [&] {
    if (response.has_step()) PrintNotice(response.step());
    return absl::OkStatus();
  }));
  const v1::CompareResult& result = response.result();
  HONE_RETURN_IF_ERROR(command.Show(result, CompareText(result)));
  if (result.passed()) return absl::OkStatus();
  return FailedPrecondition("the new version is worse by more than ", 100 * result.max_slowdown(),
                            "%");
}

}  // namespace hone::cli
