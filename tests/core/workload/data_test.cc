#include <array>
#include <bit>
#include <cstring>

#include "core/expr/random.h"
#include "core/workload/data/fill.h"
#include "core/workload/data/npy.h"
#include "tests/support/results.h"

namespace hone {
namespace {

std::string Npy(const std::string& type, const std::string& order, const std::string& shape,
                const std::string& data) {
  const std::string header =
      "{'descr': '" + type + "', 'fortran_order': " + order + ", 'shape': " + shape + ", }\n";
  return std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(header.size()) + '\0' + header +
         data;
}

absl::StatusOr<NpyArray> ParseShorts(const std::string& file) {
  return ParseNpy(std::make_shared<std::string>(file), ElementOf(v1::ELEMENT_TYPE_SHORT));
}

TEST(Npy, ReadsEveryByteAndMemoryOrderAlike) {
  const std::string row_major = "aAbBcCdDeEfF";
  EXPECT_THAT(Must(ParseShorts(Npy("<i2", "False", "(2, 3)", row_major))).shape, ElementsAre(2, 3));
  EXPECT_EQ(Must(ParseShorts(Npy("<i2", "True", "(2, 3)", "aAdDbBeEcCfF"))).bytes, row_major);
  EXPECT_EQ(Must(ParseShorts(Npy(">i2", "False", "(6,)", "AaBbCcDdEeFf"))).bytes, row_major);
}

TEST(Npy, NamesWhatIsWrong) {
  EXPECT_THAT(ErrorOf(ParseShorts(Npy("<i8", "False", "()", "12345678"))),
              HasSubstr("astype(numpy.int16)"));
  EXPECT_THAT(ErrorOf(ParseShorts(Npy("<i2", "False", "(3,)", "ab"))), HasSubstr("needs 6 bytes"));
  EXPECT_THAT(ErrorOf(ParseShorts(Npy("<i2", "False", "(4294967296, 4294967296)", ""))),
              HasSubstr("damaged"));
  EXPECT_THAT(ErrorOf(ParseShorts("1,2,3\n")), HasSubstr("not a .npy file"));
}

TEST(Npy, RefusesEveryTruncation) {
  const std::string file = Npy("<i2", "False", "(2,)", "abcd");
  for (size_t size = 0; size < file.size(); ++size)
    EXPECT_FALSE(ParseShorts(file.substr(0, size)).ok());
}

TEST(Element, EncodesEveryTypeAsItsFormatSays) {
  for (int type = v1::ElementType_MIN + 1; type <= v1::ElementType_MAX; ++type) {
    const Element& element = ElementOf(static_cast<v1::ElementType>(type));
    const auto [exponent_bits, fraction_bits, has_infinity] = element.format;
    uint64_t bits = 0;
    element.Encode(std::array{2.0}, reinterpret_cast<std::byte*>(&bits));
    EXPECT_EQ(element.type, type);
    // In a float, 2 has only the exponent's top bit set.
    EXPECT_EQ(bits, element.is_float() ? uint64_t{1} << (exponent_bits + fraction_bits - 1) : 2);
    if (!element.is_float()) continue;
    element.Encode(std::array{1.0}, reinterpret_cast<std::byte*>(&bits));
    EXPECT_EQ(std::countr_zero(bits), fraction_bits) << element.name;
  }
}

TEST(Element, PrintsEnoughDigitsToTellNeighborsApart) {
  const auto third = [](v1::ElementType type) {
    std::array<std::byte, 8> bytes{};
    ElementOf(type).Encode(std::array{1.0 / 3}, bytes.data());
    return ElementOf(type).Text(bytes.data());
  };
  EXPECT_EQ(third(v1::ELEMENT_TYPE_HALF), "0.33325");
  EXPECT_EQ(third(v1::ELEMENT_TYPE_FLOAT), "0.333333343");
  EXPECT_EQ(third(v1::ELEMENT_TYPE_DOUBLE), "0.33333333333333331");
}

absl::StatusOr<std::vector<double>> Filled(const std::string& text, const std::string& type,
                                           size_t count, int threads = 1, uint64_t seed = 1) {
  const auto expression =
      expr::Expression::Parse(text, {"i"}, expr::Expression::Randomness::kAllowed);
  const Fill fill{{Must(expression), "w.toml:9"}, {}, Must(FindElement(type)), seed};
  std::vector<std::byte> bytes(count * fill.element.size_bytes);
  if (absl::Status status = Generate(fill, 0, absl::MakeSpan(bytes), threads); !status.ok()) {
    return status;
  }
  std::vector<double> values(count);
  fill.element.Decode(bytes.data(), absl::MakeSpan(values));
  return values;
}

TEST(Fill, FollowsTheIndexInEveryType) {
  for (const char* type : {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong",
                           "half", "float", "double"}) {
    EXPECT_THAT(Must(Filled("12 // i if i else 100", type, 4)), ElementsAre(100, 12, 6, 4)) << type;
  }
  EXPECT_THAT(Must(Filled("i / 2 - 1", "int", 4)), ElementsAre(-1, 0, 0, 0));
}

TEST(Fill, DependsOnTheSeedButNotOnTheThreads) {
  const std::vector<double> alone = Must(Filled("normal(0, 1)", "float", 200'000));
  EXPECT_TRUE(alone == Must(Filled("normal(0, 1)", "float", 200'000, 3)));
  EXPECT_NE(alone[0], Must(Filled("normal(0, 1)", "float", 1, 1, 2))[0]);
}

TEST(Fill, NamesTheIndexAtWhichItFails) {
  EXPECT_THAT(ErrorOf(Filled("i", "uchar", 1000)), HasSubstr("w.toml:9: \"i\" is 256 at i=256"));
  EXPECT_THAT(ErrorOf(Filled("1 / (i - 700)", "float", 1000)),
              HasSubstr("i=700: division by zero"));
}

TEST(Fill, IsUniformOnlyWithFixedBoundsAndThenHasTheSameNumbers) {
  const auto fill = [](const std::string& text) {
    const auto parsed =
        expr::Expression::Parse(text, {"n", "i"}, expr::Expression::Randomness::kAllowed);
    return Fill{{*parsed, "here"}, {expr::Value(4)}, ElementOf(v1::ELEMENT_TYPE_DOUBLE), 9};
  };
  for (const char* text :
       {"uniform(0, i)", "2 * uniform(0, 1)", "uniform(0, uniform(1, 2))", "normal(0, 1)"}) {
    EXPECT_FALSE(AsUniform(fill(text))) << text;
  }
  const UniformFill uniform = AsUniform(fill("uniform(-1, n / 2)")).value();
  double value = 0;
  ASSERT_TRUE(Generate(fill("uniform(-1, n / 2)"), 5,
                       {reinterpret_cast<std::byte*>(&value), sizeof value}, 1)
                  .ok());
  EXPECT_EQ(value, expr::Uniform(expr::RandomBits(uniform.key, 5), uniform.low, uniform.high));
}

}  // namespace
}  // namespace hone
