// The parts of a manifest that describe calls: scalars, offsets, loops, prepared buffers and
// structs.

#include <cstring>
#include <set>

#include "core/workload/data/contents.h"
#include "core/workload/planning/planner.h"
#include "tests/support/studies.h"

namespace hone {
namespace {

// `more` follows the strategy's launch, and `arguments` replace its last.
Bundle WithCall(const std::string& arguments, const std::string& more = "", Edits edits = {}) {
  const std::string ending = absl::StrCat(arguments, "]\n", more);
  edits.emplace_back("\"int(n)\"]", ending);
  return Edited(edits);
}

// Two datasets give the scalar `shift`. `more` follows its type.
Bundle WithShifts(const char* first, const char* second, const char* more = "") {
  return WithCall("'shift'", absl::StrCat("[scalars.shift]\ntype = 'char'\n", more,
                                          "\n[datasets.a]\nscalars = {shift = ", first,
                                          "}\n[datasets.b]\nscalars = {shift = ", second, "}\n"));
}

v1::Plan PlanOfCall(const Bundle& bundle) {
  const auto study = Must(MakeStudy(bundle));
  return Must(study->PlanOf(study->default_candidate()));
}

constexpr const char* kIn = R"(role = "in")";
constexpr const char* kOut = R"(role = "out")";
constexpr const char* kAlpha = "[scalars.alpha]\ntype = 'float'\nfill = '2.0'\n";

TEST(Calls, APlanWithoutThemKeepsVersionZero) {
  EXPECT_EQ(PlanOfCall(WithCall("'int(step)'", "repeat = 2")).version(), 0);
  EXPECT_EQ(PlanOfCall(WithCall("'null'")).version(), 1);
  EXPECT_EQ(PlanOfCall(WithCall("'alpha'", kAlpha)).version(), 1);
}

TEST(Calls, ARepeatedLaunchCountsItsStepsAndChoosesItsBuffers) {
  const v1::Plan plan = PlanOfCall(WithCall(
      "'x if step == 0 else y if step % 2 else null', 'int(10 * step)'", "repeat = 'n // 300'"));
  ASSERT_EQ(plan.launches_size(), 3);
  EXPECT_EQ(plan.launches(0).arguments(2).buffer(), "x");
  EXPECT_EQ(plan.launches(1).arguments(2).buffer(), "y");
  EXPECT_TRUE(plan.launches(2).arguments(2).null_pointer());
  EXPECT_EQ(plan.launches(2).arguments(3).scalar().integer(), 20);
  EXPECT_EQ(WrittenLaunchCount(plan), 1);
}

TEST(Calls, AnOffsetMayBeScaledAndShifted) {
  const v1::Offset offset = PlanOfCall(WithCall("'long(4 * (offset( x ) + n) - 1)'", "",
                                                {{kIn, "role = 'in'\noffset = true"}}))
                                .launches(0)
                                .arguments(2)
                                .offset();
  EXPECT_THAT((std::array{offset.factor(), offset.base()}), ElementsAre(4, 3999));
}

TEST(Calls, AStructIsLaidOutAsInOpenCl) {
  const v1::Packed packed =
      PlanOfCall(
          WithCall("'B(1, 2, 3, 4, 5, 6)'",
                   "[structs]\nA = {c = 'char', s = 'short3'}\nB = {a = 'A', k = 'uchar[2]'}"))
          .launches(0)
          .arguments(2)
          .packed();
  EXPECT_EQ(packed.data(), std::string("\1\0\0\0\0\0\0\0\2\0\3\0\4\0\0\0\5\6\0\0\0\0\0\0", 24));
}

TEST(Calls, EachNewKeyChangesTheStudyOrTheStrategy) {
  std::set<std::string> keys;
  const std::vector<Bundle> bundles = {
      WithCall("'x'"),
      WithCall("'null'"),
      WithCall("'x'", "repeat = 2"),
      WithCall("'x'", kAlpha),
      WithCall("'alpha'", kAlpha),
      WithCall("'sampler()'"),
      WithCall("'sampler(linear)'"),
      WithCall("'x'", "", {{kIn, "role = 'in'\noffset = true"}}),
      WithCall("'x'", "", {{kIn, "role = 'in'\nimage = true"}}),
      WithCall("'x'", "", {{kOut, "role = 'out'\npartial = true"}}),
      WithCall("'x'", "", {{kOut, "role = 'out'\norder = 'any'"}})};
  for (const Bundle& bundle : bundles) {
    const auto study = Must(MakeStudy(bundle));
    keys.insert(study->key() + study->workload().strategies[0].key);
  }
  EXPECT_EQ(keys.size(), bundles.size());
}

TEST(Calls, RefusesWhatCouldNotBeChecked) {
  const std::string table = "[strategies.prepared.p]\ntype = 'int'\nshape = [1]\n";
  const std::string prepare = table + "[[strategies.prepare]]\nkernel = 'k'\nglobal = [1]\n";
  const Edits offset = {{kIn, "role = 'in'\noffset = true"}};
  const std::vector<std::pair<Bundle, std::string>> cases = {
      {WithCall("'alhpa'", kAlpha), R"(did you mean "alpha"?)"},
      {WithCall("'float(2 * alpha)'", kAlpha), "scalar alpha is known only at run time"},
      {WithCall("'double(alpha)'", kAlpha), "has the type float, not double"},
      {WithCall("'k'", "[scalars.k]\ntype = 'int'\nfill = 3"), "ignores scalar k would pass"},
      {WithCall("'s'",
                "[structs]\nS = {on = 'int', f = 'float'}\n[scalars.s]\ntype = 'S'\nfill = 1"),
       "ignores scalar s.on"},
      {WithCall("'x'", "repeat = 0"), "repeats the launch 0 times"},
      {WithCall("'int(offset(x))'"), "not a buffer that has offset = true"},
      {WithCall("'int(offset(x) // 2)'", "", offset), "may only be multiplied and added to"},
      {WithCall("'offset(x)'", "", offset), "an offset needs a type"},
      {WithCall("'x'", "repeat = 4097"), "a run has at most 4096 launches"},
      {WithCall("'int(step)'"), R"(unknown name "step")"},
      {WithCall("'x if y else y'"), "the test cannot use the buffer y"},
      {WithCall("'x if n else WG'"), "WG is not a buffer"},
      {WithCall("'float4(1, 2)'"), "float4 takes 4 values, not 2"},
      {WithCall("'int8(1)'"), R"(did you mean "char"? For a vector, write "cl_int8")"},
      {WithCall("'sampler(repeat)'"), "must be normalized too"},
      {WithCall("'x'", "[structs.S]\na = 'long[513]'"), "at most 4096 bytes"},
      {WithCall("'p'", table), "no launch in [[strategies.prepare]] fills p"},
      {WithCall("'p'", prepare + "args = ['p', 'x']"), "preparing cannot use buffer x"},
      {WithCall("'p'", prepare + "args = ['p', 'alpha']\n" + kAlpha), "scalar alpha may change"},
      {WithCall(
           "'p'",
           prepare + "args = ['p', 'q']\n[strategies.prepared.q]\ntype = 'int'\nshape = ['p[0]']"),
       "an earlier launch than its own must write that"},
      {WithCall("'x'", "", {{kOut, "role = 'out'\nconstant = true"}}), "cannot be constant"},
      {WithCall("'x'", "", {{kOut, "role = 'out'\nvalid = 'x[0]'"}}), "a count is an integer"},
      {WithCall("'x'", "", {{kOut, "role = 'out'\nvalid = 'n'"}}),
       "valid names an element of another buffer"},
      {WithCall("'x'", "", {{kIn, "role = 'in'\npartial = true"}}), "is not an output"},
      {WithCall("'x'", "", {{kIn, "role = 'in'\nimage = 'rgb'"}}), "unknown channels"},
      {WithCall("'x'", "[datasets.d]\nfiles = {z = 'z.npy'}"), R"(unknown key "z" in files)"},
      {WithCall("'x'", "", {{kIn, "role = 'in'\non_buffer = true"}}), "only an image of one dim"},
      {WithShifts("1", "1"), "every dataset gives it one value"},
      {WithShifts("1", "'randint(1, 2)'"), "cannot be random"},
      {WithShifts("1", "2", "fill = 'randint(1, 2)'"), "remove one of the two"},
      {WithShifts("1", "2", "[datasets.c]\nscalars = {}"), "c has no value for scalar shift"}};
  for (const auto& [bundle, message] : cases)
    EXPECT_THAT(ErrorOf(MakeStudy(bundle)), HasSubstr(message));
}

TEST(Calls, ADatasetFixesItsScalarsAndEveryValueIsInTheStudysKey) {
  const auto study = Must(MakeStudy(WithShifts("65", "66")));
  const auto other = Must(study->AtSizes({}, Listing::kFirstOnly, "b"));
  for (const uint64_t seed : {0, 1, 258}) {
    EXPECT_EQ(Must(ScalarsOf(*study, seed)), "A");
    EXPECT_EQ(Must(ScalarsOf(*other, seed)), "B");
  }
  EXPECT_NE(study->key(), other->key());
  EXPECT_NE(study->key(), Must(MakeStudy(WithShifts("65", "67")))->key());
}

template <typename T>
std::set<std::vector<T>> DrawsOf(const std::string& scalars) {
  const auto study = Must(MakeStudy(WithCall("'x'", scalars)));
  worker::Allocate allocate;
  allocate.mutable_scalars()->Assign(study->scalars().begin(), study->scalars().end());
  std::set<std::vector<T>> draws;
  for (uint64_t recheck = 1; recheck <= 6; ++recheck) {
    const auto bytes = Must(DrawScalars(allocate, study->device(), recheck * 0x100 + recheck));
    std::vector<T> values(bytes.size() / sizeof(T));
    std::memcpy(values.data(), bytes.data(), bytes.size());
    draws.insert(values);
  }
  return draws;
}

TEST(Calls, SixRechecksVaryAFixedFloatAndCoverTwoFlags) {
  EXPECT_EQ(DrawsOf<float>(kAlpha).size(), 4);
  EXPECT_TRUE(DrawsOf<float>(kAlpha).contains({2}));
  EXPECT_EQ(DrawsOf<int>("[scalars]\na = {type = 'int', fill = 'randint(0, 1)'}\nb = {type = "
                         "'int', fill = 'randint(0, 1)'}")
                .size(),
            4);
}

}  // namespace
}  // namespace hone
