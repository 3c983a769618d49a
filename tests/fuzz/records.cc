#include "tests/fuzz/records.h"

#include <google/protobuf/text_format.h>

#include <array>
#include <cmath>
#include <memory>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace hone::fuzz {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using Dice = std::mt19937_64;

template <typename Options>
auto Pick(const Options& options, Dice& dice) {
  return options[dice() % options.size()];
}

// Small, or next to a power of two.
int64_t AnyInteger(Dice& dice) {
  if (dice() % 3 == 0) return static_cast<int64_t>(dice() % 14) - 2;
  const int power = dice() % 2 == 0 ? Pick(std::array{31, 32, 49, 62, 63}, dice) : dice() % 64;
  const uint64_t near = (uint64_t{1} << power) + dice() % 3 - 1;
  return static_cast<int64_t>(dice() % 8 == 0 ? -near : near);
}

double AnyFloat(Dice& dice) {
  constexpr std::array<double, 9> kOdd = {0, -1, 5e-324, 1e-300, 1e-9, 1e9, 1.7e308, INFINITY, NAN};
  return dice() % 4 == 0 ? static_cast<double>(AnyInteger(dice)) : Pick(kOdd, dice);
}

std::string AnyText(Dice& dice) {
  constexpr std::array kTexts = {"", "WG", "32", "64", "n", "bands", "$STUDY", "é\n\"'", "; --"};
  return dice() % 8 == 0 ? std::string("a\0b", 3) : Pick(kTexts, dice);
}

void MutateField(Message& message, Dice& dice) {
  const google::protobuf::Reflection& to = *message.GetReflection();
  std::vector<const FieldDescriptor*> present;
  to.ListFields(message, &present);
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  const FieldDescriptor* field = present.empty() || dice() % 4 == 0
                                     ? type.field(static_cast<int>(dice() % type.field_count()))
                                     : Pick(present, dice);
  if (dice() % 16 == 0) return to.ClearField(&message, field);
  const bool repeated = field->is_repeated();
#define HONE_PUT(Type, value) \
  repeated ? to.Add##Type(&message, field, value) : to.Set##Type(&message, field, value)
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_MESSAGE: {
      if (!repeated) return MutateField(*to.MutableMessage(&message, field), dice);
      const int size = to.FieldSize(message, field);
      const int at = static_cast<int>(dice() % (size + 1));
      if (at == size) to.AddMessage(&message, field);
      return MutateField(*to.MutableRepeatedMessage(&message, field, at), dice);
    }
    case FieldDescriptor::CPPTYPE_INT64:
      return HONE_PUT(Int64, AnyInteger(dice));
    case FieldDescriptor::CPPTYPE_INT32:
      return HONE_PUT(Int32, static_cast<int32_t>(AnyInteger(dice)));
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return HONE_PUT(Double, AnyFloat(dice));
    case FieldDescriptor::CPPTYPE_BOOL:
      return HONE_PUT(Bool, dice() % 2 == 0);
    case FieldDescriptor::CPPTYPE_ENUM:
      return HONE_PUT(EnumValue, static_cast<int>(dice() % 13) - 1);
    case FieldDescriptor::CPPTYPE_STRING:
      return HONE_PUT(String, AnyText(dice));
    default:
      return;
  }
#undef HONE_PUT
}

}  // namespace

std::vector<Record> SplitRecords(const std::string& input) {
  std::vector<Record> records;
  for (const absl::string_view piece : absl::StrSplit(input, "\n--- ")) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(piece, absl::MaxSplits('\n', 1));
    records.push_back(records.empty() ? Record{"", std::string(piece)}
                                      : Record{parts.first, parts.second});
  }
  return records;
}

bool ParseRecord(const Record& record, Message& message) {
  const google::protobuf::LogSilencer quiet;
  return google::protobuf::TextFormat::ParseFromString(record.text, &message);
}

std::string MutateRecords(const std::string& input, const Message& kind, uint32_t seed) {
  Dice dice(seed);
  std::vector<Record> records = SplitRecords(input);
  if (records.size() < 2) return input;
  const auto any = [&] { return records.begin() + 1 + dice() % (records.size() - 1); };
  if (const uint64_t move = dice() % 16; move == 0) {
    records.erase(any());
  } else if (move == 1) {
    records.insert(any(), Record(*any()));
  } else if (move == 2) {
    std::swap(any()->text, any()->text);
  } else {
    Record& record = *any();
    const std::unique_ptr<Message> message(kind.New());
    ParseRecord(record, *message);
    MutateField(*message, dice);
    record.text = message->ShortDebugString();
  }
  std::string output = records[0].text;
  for (size_t k = 1; k < records.size(); ++k) {
    absl::StrAppend(&output, "\n--- ", records[k].label, "\n", records[k].text);
  }
  return output;
}

}  // namespace hone::fuzz
