// One libFuzzer program for all the targets, of which --target=NAME chooses one.

#include <google/protobuf/util/json_util.h>
#include <sanitizer/common_interface_defs.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <iostream>

#include "hone/v1/archive.pb.h"
#include "tests/fuzz/records.h"
#include "tests/fuzz/targets.h"

namespace hone::fuzz {
namespace {

struct Target {
  const char* name;
  void (*run)(const std::string&);
  // What its input's records hold, if it is made of them.
  const google::protobuf::Message* record = nullptr;
};

const std::array kTargets = {
    Target{"expression", FuzzExpression},
    Target{"manifest", FuzzManifest},
    Target{"npy", FuzzNpy},
    Target{"t1", FuzzT1},
    Target{"recorded", FuzzRecorded},
    Target{"sizes", FuzzSizes},
    Target{"sanitizer", FuzzSanitizer},
    Target{"cuda", FuzzCuda},
    Target{"memory", FuzzMemory},
    Target{"import", FuzzImport, &v1::ArchiveRecord::default_instance()},
    Target{"replies", FuzzReplies, &worker::Reply::default_instance()},
};

const Target* chosen = nullptr;

}  // namespace

// Standard error may be closed, to be rid of the log.
void Fail(const std::string& promise) {
  __sanitizer_report_error_summary(("BROKEN PROMISE: " + promise).c_str());
  std::abort();
}

void RequireSendable(const google::protobuf::Message& message) {
  const std::unique_ptr<google::protobuf::Message> copy(message.New());
  Require(copy->ParseFromString(message.SerializeAsString()), "a response can be parsed");
  std::string json;
  const auto printed = google::protobuf::util::MessageToJsonString(message, &json);
  if (!printed.ok()) Fail(printed.ToString());
}

}  // namespace hone::fuzz

using hone::fuzz::chosen;

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  for (const std::string argument : absl::MakeSpan(*arguments, *count)) {
    for (const auto& target : hone::fuzz::kTargets) {
      if (argument == std::string("--target=") + target.name) chosen = &target;
    }
  }
  if (chosen != nullptr) return 0;
  std::cerr << "--target= must name a folder of tests/fuzz/seeds/\n";
  std::_Exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  chosen->run(std::string(data, size));
  return 0;
}

extern "C" size_t LLVMFuzzerMutate(char* data, size_t size, size_t most);

extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t most, unsigned seed) {
  if (chosen->record == nullptr || seed % 8 == 0) return LLVMFuzzerMutate(data, size, most);
  const std::string text = hone::fuzz::MutateRecords({data, size}, *chosen->record, seed);
  if (text.size() > most) return size;
  std::memcpy(data, text.data(), text.size());
  return text.size();
}
