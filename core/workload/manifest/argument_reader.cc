#include "core/workload/manifest/argument_reader.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/spelling.h"
#include "core/expr/lexer.h"
#include "core/expr/tree.h"
#include "core/workload/manifest/language_check.h"

namespace hone {
namespace {

using NameVector = std::vector<std::string>;

constexpr const char* kArgumentForms =
    "an argument is a buffer's or a scalar's name, local(bytes), a type(expression), sampler(...) "
    "or null";

bool Lists(const NameVector& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

// Expressions cannot hold 2^63 or more. For such a literal, returns an expression for the long that
// has the same bits.
std::optional<std::string> LargeUnsignedAsLong(absl::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  uint64_t number = 0;
  const bool parsed = absl::ConsumePrefix(&text, "0x") || absl::ConsumePrefix(&text, "0X")
                          ? absl::SimpleHexAtoi(text, &number)
                          : absl::SimpleAtoi(text, &number);
  if (!parsed || std::in_range<int64_t>(number)) return std::nullopt;
  return absl::StrCat("-1 - ", ~number);
}

// A piece such as "count[0]" or "offset(x)" within an expression.
struct BracketedPiece {
  size_t begin;
  size_t end;
  std::string inside;
};

std::optional<BracketedPiece> FindBracketed(const std::string& text, const std::string& word,
                                            char open, char close) {
  for (size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
    const size_t first = text.find_first_not_of(' ', at + word.size());
    if ((at > 0 && expr::IsIdentifierCharacter(text[at - 1])) || first == std::string::npos ||
        text[first] != open) {
      continue;
    }
    int depth = 0;
    for (size_t k = first; k < text.size(); ++k) {
      depth += (text[k] == open ? 1 : 0) - (text[k] == close ? 1 : 0);
      if (depth > 0) continue;
      return BracketedPiece{
          at, k + 1,
          std::string(absl::StripAsciiWhitespace(text.substr(first + 1, k - first - 1)))};
    }
  }
  return std::nullopt;
}

// Whether the name in `slot`, which occurs once, is only added to and multiplied.
bool IsLinearIn(const expr::SyntaxNode& node, int slot) {
  if (node.op == expr::Op::kName) return node.id == slot;
  const bool keeps_linear =
      node.op == expr::Op::kAdd || node.op == expr::Op::kSubtract || node.op == expr::Op::kMultiply;
  return keeps_linear && (IsLinearIn(node.operands[0], slot) || IsLinearIn(node.operands[1], slot));
}

Linear ReadLinear(const TomlEntry& entry, const std::string& text, const BracketedPiece& piece,
                  NameVector names) {
  const auto with = [&](const char* replacement) {
    return entry.ParseText(
        absl::StrCat(text.substr(0, piece.begin), replacement, text.substr(piece.end)), names);
  };
  Linear linear{with("(0)"), with("(1)")};
  names.emplace_back("run.time");
  if (IsLinearIn(with("run.time").expression.root(), static_cast<int>(names.size()) - 1))
    return linear;
  entry.Refuse(text.substr(piece.begin, piece.end - piece.begin),
               " is known only at run time, so it may only be multiplied and added to");
}

v1::Sampler ReadSampler(const TomlEntry& entry, const std::string& inside) {
  v1::Sampler sampler;
  const NameVector words = {"none",    "clamp_to_edge", "clamp",     "repeat", "mirrored_repeat",
                            "nearest", "linear",        "normalized"};
  for (const absl::string_view piece : absl::StrSplit(inside, ',', absl::SkipWhitespace())) {
    const std::string word(absl::StripAsciiWhitespace(piece));
    const auto position = static_cast<int>(std::ranges::find(words, word) - words.begin());
    if (!Lists(words, word))
      entry.Refuse("a sampler has no \"", word, "\"", Suggestion(word, words));
    if (v1::Sampler::Addressing_IsValid(position)) {
      sampler.set_addressing(static_cast<v1::Sampler::Addressing>(position));
    }
    if (word == "linear") sampler.set_linear(true);
    if (word == "normalized") sampler.set_normalized(true);
  }
  if (sampler.addressing() >= v1::Sampler::ADDRESSING_REPEAT && !sampler.normalized()) {
    entry.Refuse("a sampler that repeats must be normalized too");
  }
  return sampler;
}

// Splits `text` at the commas that lie within no brackets.
NameVector SplitArguments(const std::string& text) {
  NameVector parts(1);
  int depth = 0;
  for (const char c : text) {
    depth += (c == '(' || c == '[' ? 1 : 0) - (c == ')' || c == ']' ? 1 : 0);
    c == ',' && depth == 0 ? void(parts.emplace_back()) : parts.back().push_back(c);
  }
  for (std::string& part : parts) absl::StripAsciiWhitespace(&part);
  return parts;
}

class ArgumentReader {
 public:
  ArgumentReader(const TomlEntry& entry, const NameVector& names, const Workload& workload,
                 const Strategy& strategy)
      : entry_(entry),
        names_(names),
        workload_(workload),
        strategy_(strategy),
        buffers_(NamesOf(workload.buffers)) {
    for (const auto* own : {&strategy.scratch, &strategy.prepared}) {
      for (const BufferSpec& spec : *own) buffers_.push_back(spec.name);
    }
  }

  ArgumentSpec Read(const std::string& text) const {
    if (Lists(buffers_, text)) return {.name = text};
    if (FindScalar(text) != nullptr) return CallersScalar(text);
    if (text == "null") return {.text = text};
    if (expr::IsIdentifier(text) && !Lists(names_, text)) {
      NameVector known = NamesOf(workload_.scalars);
      known.insert(known.begin(), buffers_.begin(), buffers_.end());
      entry_.Refuse("unknown buffer \"", text, "\"", Suggestion(text, known));
    }
    const size_t open = text.find('(');
    const std::string head(absl::StripAsciiWhitespace(text.substr(0, open)));
    if (open != std::string::npos && text.back() == ')' && expr::IsIdentifier(head)) {
      return ReadCall(text, head, text.substr(open + 1, text.size() - open - 2));
    }
    const std::string first = text.substr(0, text.find(' '));
    if (Lists(buffers_, first) || first == "null" ||
        (!Lists(names_, first) && expr::IsIdentifier(first) && absl::StrContains(text, " if "))) {
      return ReadChoice(text);
    }
    entry_.Refuse(kArgumentForms, "; did you mean \"int(", text, ")\"?");
  }

 private:
  const BufferSpec* FindScalar(const std::string& name) const {
    const auto found = std::ranges::find(workload_.scalars, name, &BufferSpec::name);
    return found == workload_.scalars.end() ? nullptr : &*found;
  }

  static ArgumentSpec CallersScalar(const std::string& name) {
    return {.kind = ArgumentSpec::Kind::kCallersScalar, .name = name, .text = name};
  }

  Formula Parse(const std::string& text) const {
    NameVector with_scalars = names_;
    for (const BufferSpec& scalar : workload_.scalars) with_scalars.push_back(scalar.name);
    Formula formula = entry_.ParseText(text, with_scalars);
    const std::vector<int> slots = formula.expression.Slots();
    if (slots.empty() || slots.back() < std::ssize(names_)) return formula;
    entry_.Refuse("scalar ", with_scalars[slots.back()], " is known only at run time; pass it by ",
                  "its name alone, and compute with it in the kernel");
  }

  ArgumentSpec ReadCall(const std::string& text, const std::string& head,
                        std::string inside) const {
    if (head == "local") return {.kind = ArgumentSpec::Kind::kLocal, .value = Parse(inside)};
    if (head == "sampler") {
      return {.kind = ArgumentSpec::Kind::kSampler,
              .sampler = ReadSampler(entry_, inside),
              .text = text};
    }
    if (!FindType(head, workload_.structs).ok()) {  // A struct may have one of these names.
      if (head == "symbol") return ReadSymbol(text, inside);
      if (head == "tensor_map") return ReadTensorMap(text, inside);
    }
    if (head == "offset")
      entry_.Refuse("an offset needs a type; did you mean \"int(", text, ")\"?");
    const DataType type = OrThrow(At(entry_.where(), FindType(head, workload_.structs)));
    if (const BufferSpec* scalar = FindScalar(std::string(absl::StripAsciiWhitespace(inside)))) {
      const std::string own = scalar->traits.has_record() ? scalar->traits.record().name()
                                                          : ElementOf(scalar->type).name;
      if (own == type.record.name()) return CallersScalar(scalar->name);
      entry_.Refuse("scalar ", scalar->name, " has the type ", own, ", not ", head);
    }
    if (!type.is_scalar()) return ReadPacked(text, type.record, inside);

    ArgumentSpec argument{.kind = ArgumentSpec::Kind::kScalar,
                          .type = type.record.fields(0).type()};
    if (const auto piece = FindBracketed(inside, "offset", '(', ')')) {
      const auto buffer = std::ranges::find(workload_.buffers, piece->inside, &BufferSpec::name);
      if (buffer == workload_.buffers.end() || !buffer->traits.takes_offset()) {
        entry_.Refuse("\"", piece->inside, "\" is not a buffer that has offset = true");
      }
      if (ElementOf(argument.type).is_float())
        entry_.Refuse("an offset is an integer, not a ", head);
      return {.kind = ArgumentSpec::Kind::kOffset,
              .name = buffer->name,
              .type = argument.type,
              .offset = ReadLinear(entry_, inside, *piece, names_),
              .text = text};
    }
    if (const auto bits = LargeUnsignedAsLong(inside);
        bits && argument.type == v1::ELEMENT_TYPE_ULONG) {
      argument.type = v1::ELEMENT_TYPE_LONG;
      inside = *bits;
    }
    argument.value = Parse(inside);
    return argument;
  }

  // A symbol or a tensor map takes a buffer from its start, and must know its size.
  std::string WholeBuffer(const std::string& name) const {
    for (const auto* specs : {&workload_.buffers, &strategy_.scratch, &strategy_.prepared}) {
      const auto found = std::ranges::find(*specs, name, &BufferSpec::name);
      if (found == specs->end()) continue;
      if (!found->traits.takes_offset() && !found->first_extent) return name;
      entry_.Refuse("buffer ", name,
                    " has an offset or a counted shape, so pass it by its name alone");
    }
    entry_.Refuse("unknown buffer \"", name, "\"", Suggestion(name, buffers_));
  }

  ArgumentSpec ReadSymbol(const std::string& text, const std::string& inside) const {
    const NameVector parts = SplitArguments(inside);
    if (parts.size() > 2 || !IsCppName(parts[0]))
      entry_.Refuse(
          "a symbol is written symbol(VARIABLE, BUFFER), or symbol(NAME) if both have that name");
    const auto output = std::ranges::find(workload_.buffers, parts.back(), &BufferSpec::name);
    if (output != workload_.buffers.end() && !output->is_input())
      entry_.Refuse("a symbol is copied to the kernel and not back, so ", parts.back(),
                    " must be an input");
    return {.kind = ArgumentSpec::Kind::kSymbol,
            .name = WholeBuffer(parts.back()),
            .symbol = parts[0],
            .text = text};
  }

  ArgumentSpec ReadTensorMap(const std::string& text, const std::string& inside) const {
    const NameVector parts = SplitArguments(inside);
    ArgumentSpec argument{.kind = ArgumentSpec::Kind::kTensorMap,
                          .name = WholeBuffer(parts[0]),
                          .value = Parse("0"),
                          .text = text};
    const NameVector keys = {"box", "shape", "swizzle"};
    NameVector seen;
    for (const std::string& part : std::span(parts).subspan(1)) {
      const size_t mark = part.find('=');
      const std::string key(absl::StripAsciiWhitespace(part.substr(0, mark)));
      if (mark == std::string::npos)
        entry_.Refuse("write a tensor map as tensor_map(a, box=[64, 32])");
      if (!Lists(keys, key))
        entry_.Refuse("a tensor map has no \"", key, "\"", Suggestion(key, keys));
      if (Lists(seen, key)) entry_.Refuse("a tensor map's ", key, " is given twice");
      seen.push_back(key);
      const Formula value = Parse(part.substr(mark + 1));
      if (key == "swizzle") {
        argument.value = value;
        continue;
      }
      if (value.expression.root().op != expr::Op::kMakeList)
        entry_.Refuse("a tensor map's ", key, " is a list of extents, in [brackets]");
      for (const expr::Expression& extent : value.expression.Operands())
        (key == "box" ? argument.box : argument.shape).push_back({extent, value.where});
    }
    if (argument.box.empty())
      entry_.Refuse("a tensor map needs a box, as in tensor_map(a, box=[64, 32])");
    return argument;
  }

  ArgumentSpec ReadPacked(const std::string& text, const v1::Record& record,
                          const std::string& inside) const {
    ArgumentSpec argument{.kind = ArgumentSpec::Kind::kPacked, .record = record};
    argument.text = text + record.SerializeAsString();
    const Formula list = Parse("[" + inside + "]");
    if (list.expression.root().op != expr::Op::kMakeList)
      entry_.Refuse("separate the values with commas");
    for (const expr::Expression& item : list.expression.Operands()) {
      argument.members.push_back({item, list.where});
    }
    size_t count = 0;
    for (const v1::Field& field : record.fields()) count += field.count();
    if (argument.members.size() == 1 && record.fields(0).name().empty()) {
      argument.members.assign(count, Formula(argument.members[0]));
    }
    if (argument.members.size() == count) return argument;
    entry_.Refuse(record.name(), " takes ", count, " values, not ", argument.members.size());
  }

  ArgumentSpec ReadChoice(const std::string& text) const {
    NameVector all = names_;
    all.insert(all.end(), buffers_.begin(), buffers_.end());
    all.emplace_back("null");
    const char* const form = "a choice of buffers is written \"a if test else b if test else c\"";
    const auto buffer_of = [&](const expr::Expression& result) {
      if (result.root().op != expr::Op::kName) entry_.Refuse(form);
      const std::string& name = all[result.root().id];
      if (!Lists(buffers_, name) && name != "null") entry_.Refuse(name, " is not a buffer");
      return Lists(buffers_, name) ? name : "";
    };
    ArgumentSpec argument{.text = text};
    expr::Expression rest = entry_.ParseText(text, all).expression;
    while (rest.root().op == expr::Op::kIf) {
      const std::vector<expr::Expression> parts = rest.Operands();
      const std::vector<int> slots = parts[0].Slots();
      if (!slots.empty() && slots.back() >= std::ssize(names_)) {
        entry_.Refuse("the test cannot use the buffer ", all[slots.back()]);
      }
      argument.choices.push_back({{parts[0], entry_.where()}, buffer_of(parts[1])});
      rest = parts[2];
    }
    argument.name = buffer_of(rest);
    return argument;
  }

  const TomlEntry& entry_;
  const NameVector& names_;
  const Workload& workload_;
  const Strategy& strategy_;
  NameVector buffers_;
};

}  // namespace

ArgumentSpec ReadArgument(const TomlEntry& entry, const std::vector<std::string>& names,
                          const Workload& workload, const Strategy& strategy) {
  if (!entry.is_string()) entry.Refuse(kArgumentForms, ", in quotes");
  return ArgumentReader(entry, names, workload, strategy)
      .Read(std::string(absl::StripAsciiWhitespace(entry.String())));
}

std::optional<CountSpec> ReadCount(const TomlEntry& entry, const std::vector<std::string>& names,
                                   const std::vector<BufferSpec>& buffers) {
  const std::string text = entry.Literal().Text();
  for (const BufferSpec& buffer : buffers) {
    const std::optional<BracketedPiece> piece = FindBracketed(text, buffer.name, '[', ']');
    if (!piece) continue;
    if (ElementOf(buffer.type).is_float() || HoldsStructs(buffer.traits)) {
      entry.Refuse("a count is an integer, which buffer ", buffer.name, " does not hold");
    }
    if (buffer.first_extent || buffer.valid || buffer.any_order) {
      entry.Refuse("buffer ", buffer.name,
                   " holds a count, so its own size and order must be fixed");
    }
    return CountSpec{buffer.name, entry.ParseText(piece->inside, names),
                     ReadLinear(entry, text, *piece, names)};
  }
  return std::nullopt;
}

}  // namespace hone
