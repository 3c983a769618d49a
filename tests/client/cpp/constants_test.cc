#include "client/cpp/constants.h"

#include "gtest/gtest.h"
#include "runtime/opencl/backend.h"
#include "tests/runtime/plans.h"

namespace hone::library {
namespace {

class PreparedConstants : public testing::Test {
 protected:
  // Longer than what is compared at once, and zero but for the last byte.
  std::shared_ptr<const PreparedMemory> Prepare(const std::string& digest, uint8_t last,
                                                size_t size_bytes = 3'000'000) {
    return constants_.Prepared(*device_, digest, [&] {
      ++preparation_count_;
      std::vector<std::byte> bytes(size_bytes);
      bytes.back() = std::byte{last};
      const runtime::Memory memory = device_->Allocate(size_bytes);
      device_->MakeQueue()->Write(memory, 0, bytes, {.blocks = true});
      return PreparedMemory{{memory}, {size_bytes}};
    });
  }

  std::unique_ptr<runtime::Backend> backend_ = runtime::opencl::MakeBackend();
  std::unique_ptr<runtime::Device> device_ = backend_->Open(ChosenDevice(*backend_)).value();
  Constants constants_{{}, {}};
  int preparation_count_ = 0;
};

TEST_F(PreparedConstants, ArePreparedAgainOnlyAfterTheirLastUse) {
  auto first = Prepare("a", 1);
  EXPECT_EQ(Prepare("a", 1), first);
  EXPECT_EQ(preparation_count_, 1);
  first.reset();
  Prepare("a", 1);
  EXPECT_EQ(preparation_count_, 2);
}

TEST_F(PreparedConstants, AreSharedOnlyIfEveryByteIsEqual) {
  const auto first = Prepare("a", 0);
  EXPECT_EQ(Prepare("b", 0), first);
  EXPECT_NE(Prepare("c", 1), first);
  EXPECT_NE(Prepare("d", 0, 2'000'000), first);
}

}  // namespace
}  // namespace hone::library
