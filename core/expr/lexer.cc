#include "core/expr/lexer.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "core/expr/tree.h"

namespace hone::expr {
namespace {

// Longer symbols come before their prefixes.
constexpr std::array kSymbols = {"**", "//", "<<", ">>", "<=", ">=", "==", "!=", "+", "-", "*", "/",
                                 "%",  "<",  ">",  "(",  ")",  "[",  "]",  ",",  "&", "|", "^"};

bool InWord(char c) { return absl::ascii_isalnum(c) || c == '_' || c == '.'; }

Value ParseNumber(const std::string& written) {
  const std::string text = absl::StrReplaceAll(written, {{"_", ""}});
  int64_t integer = 0;
  if (absl::StartsWithIgnoreCase(text, "0x")) {
    if (absl::SimpleHexAtoi(text, &integer)) return Value(integer);
    if (text.size() > 2 && std::all_of(text.begin() + 2, text.end(), absl::ascii_isxdigit)) {
      Fail(written + " overflows 64 bits");
    }
  } else if (std::ranges::all_of(text, absl::ascii_isdigit)) {
    if (!absl::SimpleAtoi(text, &integer)) Fail(written + " overflows 64 bits");
    if (text[0] == '0' && integer != 0) Fail(written + " has a leading zero");
    return Value(integer);
  } else if (double number = 0; absl::SimpleAtod(text, &number) && std::isfinite(number)) {
    return Value(number);
  }
  Fail("\"", written, "\" is not a number");
}

Token ReadNumber(absl::string_view rest) {
  const bool hex = absl::StartsWithIgnoreCase(rest, "0x");
  const auto signs_exponent = [&](size_t at) {
    return !hex && (rest[at] == '-' || rest[at] == '+') && absl::ascii_tolower(rest[at - 1]) == 'e';
  };
  size_t end = 1;
  while (end < rest.size() && (InWord(rest[end]) || signs_exponent(end))) ++end;
  const std::string text(rest.substr(0, end));
  return {Token::Kind::kLiteral, text, ParseNumber(text)};
}

Token ReadString(absl::string_view rest) {
  const size_t end = rest.find(rest[0], 1);
  if (end == absl::string_view::npos) Fail("a string lacks its closing quote");
  const std::string content(rest.substr(1, end - 1));
  if (absl::StrContains(content, '\\')) Fail("a string may not hold a backslash");
  return {Token::Kind::kLiteral, std::string(rest.substr(0, end + 1)), Value(content)};
}

Token ReadSymbol(absl::string_view rest) {
  if (absl::StartsWith(rest, "&&")) Fail(R"(write "and" for "&&")");
  if (absl::StartsWith(rest, "||")) Fail(R"(write "or" for "||")");
  for (const char* symbol : kSymbols) {
    if (absl::StartsWith(rest, symbol)) return {Token::Kind::kSymbol, symbol, {}};
  }
  if (rest[0] == '=') Fail(R"(write "==" to compare)");
  if (rest[0] == '!') Fail(R"(write "not" for "!")");
  if (rest[0] == '?') Fail(R"(write "a if condition else b" for "condition ? a : b")");
  size_t end = 1;  // The message quotes a whole UTF-8 character.
  while (end < rest.size() && (rest[end] & 0xC0) == 0x80) ++end;
  Fail("unexpected character \"", rest.substr(0, end), "\"");
}

Token ReadToken(absl::string_view rest) {
  const char first = rest[0];
  if (absl::ascii_isdigit(first) || first == '.') return ReadNumber(rest);
  if (first == '\'' || first == '"') return ReadString(rest);
  if (!InWord(first)) return ReadSymbol(rest);
  const std::string word(rest.begin(), std::ranges::find_if_not(rest, InWord));
  if (word == "True" || word == "False") {
    return {Token::Kind::kLiteral, word, Value(word == "True")};
  }
  return {Token::Kind::kWord, word, {}};
}

}  // namespace

std::vector<Token> Tokenize(const std::string& text) {
  std::vector<Token> tokens;
  absl::string_view rest = absl::StripLeadingAsciiWhitespace(text);
  while (!rest.empty()) {
    tokens.push_back(ReadToken(rest));
    rest = absl::StripLeadingAsciiWhitespace(rest.substr(tokens.back().text.size()));
  }
  tokens.emplace_back();
  return tokens;
}

bool IsKeyword(const std::string& word) {
  constexpr std::array kKeywords = {"and", "or", "not", "if", "else", "for", "in", "True", "False"};
  return std::ranges::find(kKeywords, word) != kKeywords.end();
}

bool IsIdentifierCharacter(char c) { return absl::ascii_isalnum(c) || c == '_'; }

bool IsIdentifier(const std::string& name) {
  return !name.empty() && !absl::ascii_isdigit(name[0]) &&
         std::ranges::all_of(name, IsIdentifierCharacter);
}

bool IsName(const std::string& text) { return IsIdentifier(text) && !IsKeyword(text); }

}  // namespace hone::expr
