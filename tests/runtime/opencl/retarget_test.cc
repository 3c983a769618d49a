#include "runtime/opencl/retarget.h"

#include "absl/strings/str_cat.h"
#include "tests/support/results.h"

namespace hone::runtime::opencl {
namespace {

// What the macro stands for.
std::string MarkText() {
  const std::string source = MarkedSource("", kHopperTarget);
  const size_t start = source.find('"') + 1;
  return source.substr(start, source.find('"', start) - start);
}

std::string Ptx(const std::string& target, const std::string& mark) {
  return absl::StrCat("// Generated\n.version 8.4\n.target ", target, "\n.address_size 64\n\t",
                      mark, "wgmma.fence.sync.aligned;\n\t// end inline asm\n\tmov.u32 %r1, 0; ",
                      mark, "membar.cta;\n", std::string(1, '\0'));
}

TEST(Retarget, ChangesTheTargetAndUncommentsEachMarkedInstruction) {
  EXPECT_TRUE(MarkText().starts_with("//"));
  EXPECT_EQ(Must(Retarget(Ptx("sm_90", MarkText()), kHopperTarget)), Ptx("sm_90a", ""));
  EXPECT_EQ(Must(Retarget(Ptx("sm_90a", MarkText()), kHopperTarget)), Ptx("sm_90a", ""));
  EXPECT_EQ(Must(Retarget(Ptx("sm_90, texmode_independent", MarkText()), kHopperTarget)),
            Ptx("sm_90a, texmode_independent", ""));
}

TEST(Retarget, RefusesWhatIsNotPtxForTheBase) {
  EXPECT_THAT(ErrorOf(Retarget("", kHopperTarget)), HasSubstr("not PTX"));
  EXPECT_THAT(ErrorOf(Retarget("\177ELF", kHopperTarget)), HasSubstr("not PTX"));
  EXPECT_FALSE(Retarget("\n.target ", kHopperTarget).ok());
  EXPECT_THAT(ErrorOf(Retarget(Ptx("sm_900", MarkText()), kHopperTarget)),
              HasSubstr("is for sm_900, not sm_90"));
}

TEST(Retarget, RefusesPtxWhoseMarksWereDroppedOrChanged) {
  const std::string spaced = "// " + MarkText().substr(2);
  for (const std::string& ptx : {Ptx("sm_90", ""), Ptx("sm_90", MarkText()) + spaced}) {
    EXPECT_THAT(ErrorOf(Retarget(ptx, kHopperTarget)), HasSubstr("does not keep"));
  }
}

}  // namespace
}  // namespace hone::runtime::opencl
