#include <cmath>

#include "core/workload/data/element.h"
#include "core/workload/data/npy.h"
#include "tests/support/results.h"

namespace hone {
namespace {

int BitsOf(v1::ElementType type, double value) {
  uint16_t bits = 0;
  ElementOf(type).Encode(std::array{value}, reinterpret_cast<std::byte*>(&bits));
  return bits;
}

double ValueOfBits(v1::ElementType type, uint16_t bits) {
  double value = 0;
  ElementOf(type).Decode(reinterpret_cast<const std::byte*>(&bits), {&value, 1});
  return value;
}

TEST(NarrowFloats, EveryValueOfEightBitsComesBack) {
  for (const auto& [type, nan_count] :
       {std::pair(v1::ELEMENT_TYPE_FLOAT8_E4M3, 2), std::pair(v1::ELEMENT_TYPE_FLOAT8_E5M2, 6)}) {
    int same_count = 0;
    for (int bits = 0; bits < 256; ++bits) {
      const double value = ValueOfBits(type, bits);
      same_count += !std::isnan(value) && BitsOf(type, value) == bits ? 1 : 0;
    }
    EXPECT_EQ(same_count, 256 - nan_count);
  }
}

TEST(NarrowFloats, HaveTheirFormatsEndsAndRoundToEven) {
  EXPECT_EQ(ValueOfBits(v1::ELEMENT_TYPE_FLOAT8_E4M3, 0x7E), 448);
  EXPECT_EQ(ValueOfBits(v1::ELEMENT_TYPE_FLOAT8_E4M3, 0x01), 0x1p-9);
  EXPECT_EQ(ValueOfBits(v1::ELEMENT_TYPE_FLOAT8_E5M2, 0x7B), 57344);
  EXPECT_EQ(BitsOf(v1::ELEMENT_TYPE_FLOAT8_E4M3, 1.0625), 0x38);
  EXPECT_EQ(BitsOf(v1::ELEMENT_TYPE_FLOAT8_E4M3, 1.1875), 0x3A);
  EXPECT_EQ(BitsOf(v1::ELEMENT_TYPE_FLOAT8_E4M3, 1e6), 0x7F);
  EXPECT_EQ(BitsOf(v1::ELEMENT_TYPE_FLOAT8_E5M2, -1e6), 0xFC);
  EXPECT_EQ(BitsOf(v1::ELEMENT_TYPE_BFLOAT16, -1.5), 0xBFC0);
}

TEST(NarrowFloats, AFileHoldsTheirBitsAndNoOtherFloats) {
  const Element& bfloat = ElementOf(v1::ELEMENT_TYPE_BFLOAT16);
  const auto parse = [&](v1::ElementType saved) {
    return ParseNpy(std::make_shared<std::string>(NpyHeader(ElementOf(saved), {2}) + "abcd"),
                    bfloat);
  };
  EXPECT_EQ(Must(parse(v1::ELEMENT_TYPE_BFLOAT16)).bytes, "abcd");
  EXPECT_EQ(Must(parse(v1::ELEMENT_TYPE_USHORT)).bytes, "abcd");
  EXPECT_THAT(ErrorOf(parse(v1::ELEMENT_TYPE_HALF)), HasSubstr("save the bits"));
}

}  // namespace

}  // namespace hone
