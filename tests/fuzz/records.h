// Inputs that are lists of messages in Protobuf's text format. Each follows a line "--- LABEL".
// Changing bytes would seldom give a message with another number in it, so fields are changed too.

#ifndef HONE_TESTS_FUZZ_RECORDS_H_
#define HONE_TESTS_FUZZ_RECORDS_H_

#include <google/protobuf/message.h>

#include <cstdint>
#include <string>
#include <vector>

namespace hone::fuzz {

struct Record {
  std::string label;
  std::string text;
};

// What comes before the first label is the first record, whose label is empty.
std::vector<Record> SplitRecords(const std::string& input);

bool ParseRecord(const Record& record, google::protobuf::Message& message);

// `input` with a record moved, copied or dropped, or with one of its fields changed.
std::string MutateRecords(const std::string& input, const google::protobuf::Message& kind,
                          uint32_t seed);

}  // namespace hone::fuzz

#endif  // HONE_TESTS_FUZZ_RECORDS_H_
