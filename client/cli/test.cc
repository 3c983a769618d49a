// hone test.

#include "absl/strings/str_replace.h"
#include "client/cli/command.h"
#include "client/cli/format.h"
#include "client/cli/shared_options.h"
#include "client/cli/whole_file.h"
#include "core/base/status.h"
#include "core/workload/describe.h"

namespace hone::cli {
namespace {

using Tested = v1::TestedCandidate;

int64_t CountWith(const v1::TestResult& result, Tested::Result wanted) {
  return std::ranges::count(result.candidates(), wanted, &Tested::result);
}

std::string FailureSummary(const Tested& tested) {
  const std::string where = tested.is_shrunk() ? ", shrunk to" : " at";
  return absl::StrCat(StatusText(tested.trial().status()),
                      tested.sizes().empty() ? "" : SizedName(where, tested.sizes()), ": ",
                      FirstLine(tested.trial().detail()));
}

std::string TestText(const v1::TestResult& result, const std::string& workload) {
  std::string text;
  for (const Tested& tested : result.candidates()) {
    const v1::Trial& trial = tested.trial();
    if (tested.result() == Tested::RESULT_SKIPPED) {
      absl::StrAppend(&text, "skipped ", TrialText(trial), ": ", FirstLine(trial.detail()), "\n");
    } else if (tested.result() == Tested::RESULT_FAILED) {
      absl::StrAppend(&text, "FAILED  ", TrialText(trial), "\n        ", FailureSummary(tested),
                      "\n        ", TryCommandText(workload, trial.id()), "\n");
    }
  }
  for (const std::string& error : result.errors()) absl::StrAppend(&text, "ERROR   ", error, "\n");
  return absl::StrCat(text, result.study().workload().name(), " on ",
                      result.study().device().name(), ", at ", Count(result.size_count(), "size"),
                      ": ", CountWith(result, Tested::RESULT_PASSED), " passed, ",
                      CountWith(result, Tested::RESULT_FAILED), " failed, ",
                      CountWith(result, Tested::RESULT_SKIPPED), " skipped\n");
}

// XML has no place for most control characters, nor for U+FFFE and U+FFFF.
std::string XmlText(const std::string& text) {
  return absl::StrReplaceAll(Printable(text), {{"&", "&amp;"},
                                               {"<", "&lt;"},
                                               {">", "&gt;"},
                                               {"\"", "&quot;"},
                                               {"\uFFFE", "?"},
                                               {"\uFFFF", "?"}});
}

std::string JunitText(const v1::TestResult& result, const std::string& workload) {
  const std::string name = XmlText(result.study().workload().name());
  std::string xml =
      absl::StrCat(kJunitStart, "<testsuite name=\"", name, "\" tests=\"",
                   result.candidates_size() + result.errors_size(), "\" failures=\"",
                   CountWith(result, Tested::RESULT_FAILED), "\" errors=\"", result.errors_size(),
                   "\" skipped=\"", CountWith(result, Tested::RESULT_SKIPPED), "\">\n");
  const auto add_case = [&](const std::string& title, const char* tag, const std::string& message,
                            const std::string& body) {
    absl::StrAppend(&xml, "<testcase classname=\"", name, "\" name=\"", XmlText(title), "\">");
    if (tag != nullptr)
      absl::StrAppend(&xml, "<", tag, " message=\"", XmlText(message), "\">", XmlText(body), "</",
                      tag, ">");
    xml += "</testcase>\n";
  };
  for (const Tested& tested : result.candidates()) {
    const v1::Trial& trial = tested.trial();
    if (tested.result() == Tested::RESULT_FAILED) {
      add_case(TrialText(trial), "failure", FailureSummary(tested),
               absl::StrCat(trial.detail(), "\n", TryCommandText(workload, trial.id())));
    } else {
      add_case(TrialText(trial), tested.result() == Tested::RESULT_SKIPPED ? "skipped" : nullptr,
               FirstLine(trial.detail()), "");
    }
  }
  for (const std::string& error : result.errors())
    add_case(error.substr(0, error.find(':')), "error", FirstLine(error), error);
  return xml + "</testsuite>\n</testsuites>\n";
}

}  // namespace

absl::Status TestCommand(Command& command) {
  StudyOptions study;
  JobBounds bounds;
  std::optional<std::string> size_list;
  std::optional<uint64_t> seed;
  OutputFile junit{.kind = FileKind::kJunit};
  study.AddAll(command);
  command.get_option("--size")->description(
      "Override a size, or test a span: --size n=1..8192:STEP");
  command.add_option("--sizes", size_list, "Test at the sizes in a CSV file")->type_name("FILE");
  command.add_option("--seed", seed, "Picks other candidates and inputs");
  bounds.AddTimeoutOption(command);
  command.add_option("--junit", junit.path, "Write the results as JUnit's XML")->type_name("FILE");
  AddForceOption(command, junit.force);
  HONE_RETURN_IF_ERROR(command.ReadArguments());
  if (!junit.path.empty()) HONE_RETURN_IF_ERROR(CheckWritable(junit));

  v1::TestRequest request;
  HONE_ASSIGN_OR_RETURN(*request.mutable_options(), bounds.Parse());
  if (seed) request.mutable_options()->set_seed(*seed);
  v1::Range range;
  HONE_ASSIGN_OR_RETURN(const Sizes fixed, ParseSizes(study.sizes, &range));
  if (size_list) HONE_RETURN_IF_ERROR(ReadSizeList(*size_list, fixed, range));
  if (range.ByteSizeLong() > 0) *request.mutable_range() = range;
  HONE_ASSIGN_OR_RETURN(const Target target, ResolveTarget(study, rpc::Naming::kKeep, &range));
  *request.mutable_study() = target.study;

  v1::TestResponse response;
  HONE_RETURN_IF_ERROR(target.client.Stream(request, response, [&] {
    if (response.has_step()) PrintNotice(response.step());
    return absl::OkStatus();
  }));
  const v1::TestResult& result = response.result();
  PrintNotices(result.notices());
  if (result.size_count() == 1 && !request.has_range() && !result.study().sizes().empty()) {
    PrintNotice("that was one set of sizes; a span, as in --size NAME=1..1000, tests awkward ones");
  }
  HONE_RETURN_IF_ERROR(command.Show(result, TestText(result, study.workload)));
  if (!junit.path.empty())
    HONE_RETURN_IF_ERROR(WriteWholeFile(junit, JunitText(result, study.workload)));
  return result.passed() ? absl::OkStatus() : absl::FailedPreconditionError("the test has failed");
}

}  // namespace hone::cli
