#include "tests/core/header/exported.h"

#include <cstdlib>
#include <fstream>
#include <map>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/workload/data/element.h"

namespace hone {
namespace {

uint64_t HashOf(const std::string& text) {
  uint64_t hash = 0;
  for (const unsigned char c : text) hash = hash * 1000003 + c;
  return hash;
}

std::string ArgumentText(const v1::Argument& argument) {
  if (argument.has_buffer()) return argument.buffer();
  if (argument.has_callers_scalar()) return argument.callers_scalar();
  if (argument.has_local_bytes()) return absl::StrCat("local:", argument.local_bytes());
  const Element& element = ElementOf(argument.scalar().type());
  std::string bytes(element.size_bytes, '\0');
  auto* out = reinterpret_cast<std::byte*>(bytes.data());
  if (element.is_float()) {
    element.Encode(std::array{argument.scalar().real()}, out);
  } else {
    element.Encode(std::array{argument.scalar().integer()}, out);
  }
  return "=" + absl::BytesToHexString(bytes);
}

std::string PlanText(const v1::Plan& plan) {
  std::string text =
      absl::StrCat(" source:", HashOf(plan.source()), " options:", HashOf(plan.build_options()));
  for (const auto* buffers : {&plan.buffers(), &plan.scratch(), &plan.prepared()}) {
    for (const v1::Buffer& buffer : *buffers) {
      absl::StrAppend(&text, " ", buffer.name(), ":", ElementOf(buffer.type()).name, ":",
                      buffer.size_bytes());
    }
  }
  auto launches = plan.prepare();
  launches.MergeFrom(plan.launches());
  for (const v1::Launch& launch : launches) {
    absl::StrAppend(&text, " | ", launch.kernel());
    for (int d = 0; d < launch.global_size_size(); ++d) {
      absl::StrAppend(&text, " ", launch.global_size(d), "/",
                      launch.local_size().empty() ? 0 : launch.local_size(d));
    }
    for (const v1::Argument& argument : launch.arguments()) text += " " + ArgumentText(argument);
  }
  return text;
}

// Plans with a Study of only this strategy, whose lists are cut down to `params` for speed.
std::optional<std::string> StudyPlan(const ExportedStudy& winner, Strategy strategy,
                                     const Params& params, const Sizes& sizes) {
  for (ParameterSpec& parameter : strategy.parameters) {
    if (auto* values = std::get_if<expr::List>(&parameter.values)) {
      std::erase_if(*values, [&](const expr::Value& value) {
        return value.Text() != params.at(parameter.name);
      });
    }
  }
  const Workload& whole = *winner.workload;
  const auto workload =
      std::make_shared<const Workload>(Workload{.default_sizes = whole.default_sizes,
                                                .buffers = whole.buffers,
                                                .scalars = whole.scalars,
                                                .strategies = {strategy}});
  const auto study = Study::Create(workload, sizes, winner.device);
  const std::optional<Candidate> candidate =
      study.ok() ? (*study)->Find(strategy.key, params) : std::nullopt;
  if (!candidate) return std::nullopt;
  const absl::StatusOr<v1::Plan> plan = (*study)->PlanOf(*candidate);
  if (!plan.ok()) return std::nullopt;
  return absl::StrCat(strategy.name, " [", absl::StrJoin(params, " ", absl::PairFormatter("=")),
                      "]", PlanText(*plan));
}

}  // namespace

TemporaryFolder::TemporaryFolder() : path_(testing::TempDir() + "hone-header-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
}

void TemporaryFolder::Write(const std::string& name, const std::string& text) const {
  std::ofstream(path_ + "/" + name) << text;
}

std::string TemporaryFolder::Run(const std::string& command) const {
  const std::string line = absl::StrCat("cd '", path_, "' && (", command, ") >output 2>&1");
  const int status = std::system(line.c_str());  // NOLINT(concurrency-mt-unsafe): one thread.
  std::string output = Must(ReadFile(path_ + "/output", kMaxWorkloadBytes));
  if (status != 0) throw std::runtime_error(command + " failed:\n" + output.substr(0, 4000));
  return output;
}

std::shared_ptr<const Workload> ReadWorkload(Bundle bundle) {
  Files files(std::move(bundle));
  return Must(ReadManifest(files));
}

v1::Device DeviceNamed(const std::string& name) {
  v1::Device device = TestDevice();
  device.set_name(name);
  device.set_compute_units(132);
  device.set_max_work_group_size(1024);
  device.set_local_memory_bytes(48 << 10);
  device.set_global_memory_bytes(INT64_MAX);
  device.set_max_allocation_bytes(INT64_MAX);
  return device;
}

std::vector<std::string> AskHeader(const std::vector<ExportedStudy>& winners,
                                   const std::vector<Query>& queries,
                                   const std::string& libraries) {
  std::map<std::string, size_t> numbers;
  std::string calls;
  std::string input;
  for (const Query& query : queries) {
    std::vector<int64_t> values;
    std::vector<std::string> names;
    for (const auto& [name, value] : query.sizes) {
      names.push_back(absl::StrCat("s[", values.size(), "]"));
      values.push_back(value);
    }
    values.resize(4);
    const auto [entry, is_new] = numbers.try_emplace(query.workload, numbers.size());
    if (is_new) {
      const std::string sizes =
          absl::StrCat("(hone_", query.workload, "_sizes){", absl::StrJoin(names, ", "), "}, ");
      absl::StrAppendFormat(&calls, "if (w == %d) return hone_%s_plan(device, %sflags, plan);\n",
                            entry->second, query.workload, names.empty() ? "" : sizes);
    }
    absl::StrAppendFormat(&input, "%d %d %s:%s\n", entry->second, query.allow_unchecked,
                          absl::StrJoin(values, " "), query.device);
  }
  const TemporaryFolder folder;
  folder.Write("plans.h", Must(WriteHeader(winners, "hone")));
  folder.Write("ask.h",
               absl::StrCat("static hone_status Ask(int w, const char* device, const int64_t* s, "
                            "unsigned flags, hone_plan* plan) {\n",
                            calls, "return HONE_NO_PLAN;\n}\n"));
  folder.Write("queries", input);
  const std::string output = folder.Run(absl::StrCat(
      HONE_CC, kStrictFlags, "-std=c99 -fsanitize=undefined -fno-sanitize-recover=all -I. '",
      HONE_SOURCE_DIR, "/tests/core/header/print_plans.c' ", libraries, " && ./a.out <queries"));
  std::vector<std::string> answers = absl::StrSplit(output, '\n', absl::SkipEmpty());
  if (answers.size() != queries.size()) throw std::runtime_error("answers are missing");
  return answers;
}

std::optional<std::string> WinnerAt(const ExportedStudy& winner, const Sizes& sizes) {
  const Strategy& strategy =
      *std::ranges::find(winner.workload->strategies, winner.strategy, &Strategy::name);
  const std::optional<std::string> plan = StudyPlan(winner, strategy, winner.params, sizes);
  if (!plan) return std::nullopt;
  return (sizes == winner.sizes ? "TUNED checked " : "NEIGHBOR unchecked ") + *plan;
}

std::string ReferenceAt(const ExportedStudy& winner, const Sizes& sizes) {
  const std::optional<std::string> plan = StudyPlan(winner, *winner.workload->reference, {}, sizes);
  return plan ? "REFERENCE checked " + *plan : "BAD_SIZES";
}

int ExpectSamePlans(const std::vector<ExportedStudy>& winners,
                    const std::vector<std::vector<Sizes>>& sizes, const std::string& libraries) {
  std::vector<Query> queries;
  std::vector<std::string> expected;
  int valid = 0;
  for (size_t k = 0; k < winners.size(); ++k) {
    for (const Sizes& at : sizes[k]) {
      queries.push_back({winners[k].workload->name, at, winners[k].device.name()});
      const std::optional<std::string> plan = WinnerAt(winners[k], at);
      expected.push_back(plan ? *plan : ReferenceAt(winners[k], at));
      valid += plan ? 1 : 0;
    }
  }
  const std::vector<std::string> answers = AskHeader(winners, queries, libraries);
  int wrong = 0;
  for (size_t k = 0; k < queries.size() && wrong < 10; ++k) {
    wrong += answers[k] != expected[k] ? 1 : 0;
    EXPECT_EQ(answers[k], expected[k])
        << queries[k].device << " at " << testing::PrintToString(queries[k].sizes);
  }
  return valid;
}

}  // namespace hone
