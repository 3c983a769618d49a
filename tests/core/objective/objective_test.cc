#include "core/objective/objective.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <regex>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/durations.h"

namespace hone {
namespace {

v1::Sample SampleOf(absl::Duration time, double joules) {
  v1::Sample sample;
  *sample.mutable_time() = ToProto(time);
  sample.set_joules(joules);
  return sample;
}

TEST(Objectives, EachValueOfTheProtocolHasRulesAndANameOfItsOwn) {
  std::set<int> named;
  for (const auto& [name, objective] : ObjectivesByName()) named.insert(objective);
  for (int value = 1; value <= v1::Objective_MAX; ++value) EXPECT_TRUE(named.contains(value));
  EXPECT_EQ(&RulesOf(v1::OBJECTIVE_UNSPECIFIED), &RulesOf(kDefaultObjective));
}

TEST(Objectives, ScoreInSecondsOrJoules) {
  const v1::Sample sample = SampleOf(absl::Milliseconds(250), 7);
  EXPECT_EQ(RulesOf(v1::OBJECTIVE_TIME).Score(sample), 0.25);
  EXPECT_EQ(RulesOf(v1::OBJECTIVE_END_TO_END).Score(sample), 0.25);
  EXPECT_EQ(RulesOf(v1::OBJECTIVE_ENERGY).Score(sample), 7);
}

TEST(Objectives, NoneGivesAUsableScoreForAFaultyTime) {
  for (const auto& [name, objective] : ObjectivesByName()) {
    EXPECT_LE(RulesOf(objective).Score(SampleOf(absl::ZeroDuration(), 7)), 0) << name;
  }
}

TEST(Objectives, AreNamedNowhereElseInTheProduct) {
  // This file converts what version 0.1.0 stored.
  const std::set<std::string> exempt = {"daemon/store/released_score.h"};
  std::string pattern = "OBJECTIVE_(?!UNSPECIFIED|OBJECTIVE_H_)";
  for (const auto& [name, objective] : ObjectivesByName()) {
    // "time" and "energy" are also the names of what is measured, so only comparisons count.
    absl::StrAppend(&pattern, "|objective.*[=!]=? \"", name, "\"|`", name, "`");
  }
  const std::regex names_one(pattern);
  const std::filesystem::path root = HONE_SOURCE_DIR;
  std::vector<std::string> found;
  for (const char* folder : {"core", "runtime", "daemon", "client/cli", "client/rpc"}) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(root / folder)) {
      const std::string path = entry.path().lexically_relative(root);
      if (path.starts_with("core/objective/") || exempt.contains(path) ||
          !(path.ends_with(".cc") || path.ends_with(".h")))
        continue;
      std::ifstream file(entry.path());
      for (std::string line; std::getline(file, line);) {
        const bool may_match = line.find("bjective") != line.npos || line.find("OBJ") != line.npos;
        if (may_match && std::regex_search(line, names_one)) found.push_back(path + ": " + line);
      }
    }
  }
  EXPECT_THAT(found, testing::IsEmpty());
}

}  // namespace
}  // namespace hone
