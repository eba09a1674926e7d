#include "core/lang/assist.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/base/numbers.h"
#include "core/lang/argument_names.h"
#include "core/lang/lexer.h"
#include "core/lang/stan_library.h"
#include "core/lang/type_names.h"
#include "core/stanlib/function.h"

namespace credence::lang {
namespace {

constexpr auto keywords = std::to_array<std::string_view>({"array",
                                                           "break",
                                                           "continue",
                                                           "data",
                                                           "else",
                                                           "fatal_error",
                                                           "for",
                                                           "functions",
                                                           "generated quantities",
                                                           "if",
                                                           "jacobian",
                                                           "lower",
                                                           "model",
                                                           "multiplier",
                                                           "offset",
                                                           "parameters",
                                                           "print",
                                                           "profile",
                                                           "reject",
                                                           "return",
                                                           "target",
                                                           "transformed data",
                                                           "transformed parameters",
                                                           "tuple",
                                                           "upper",
                                                           "void",
                                                           "while"});

/// The tokens before the cursor, and the functions that they define.
class Context {
public:
  explicit Context(std::string_view text) : text_(text), tokens_(tokenise(text)) {
    const auto isProse = [](const Token& token) {
      return token.kind == TokenKind::Comment || token.kind == TokenKind::OpenComment ||
             token.kind == TokenKind::OpenString || token.kind == TokenKind::Directive;
    };
    isInProse_ = !tokens_.empty() && isProse(tokens_.back()) && tokens_.back().span.end == text.size() &&
                 !text.ends_with("*/");
    std::erase_if(tokens_, isProse);
    findFunctions();
  }

  [[nodiscard]] bool isInProse() const { return isInProse_; }
  [[nodiscard]] const std::vector<Token>& tokens() const { return tokens_; }
  [[nodiscard]] const auto& functions() const { return functions_; }

  /// Empty outside the text, where an index has wrapped too.
  [[nodiscard]] std::string_view word(std::size_t index) const {
    return index < tokens_.size() ? between(index, index) : std::string_view();
  }

  [[nodiscard]] std::vector<std::string> signaturesOf(std::string_view name) const {
    const auto own = functions_.find(normalisedName(name));
    std::vector<std::string> all = own != functions_.end() ? own->second : std::vector<std::string>();
    if (const stanlib::Function* builtin = stanlib::findFunction(name)) {
      for (const stanlib::Signature& signature : builtin->signatures)
        all.push_back(withArgumentNames(name, signature.text));
    }
    return all;
  }

  [[nodiscard]] std::vector<std::string> signaturesAfterTilde(std::string_view name) const {
    std::vector<std::string> all;
    for (const char* suffix : {"_lpdf", "_lpmf"}) {
      for (const std::string& signature : signaturesOf(std::string(name) + suffix)) {
        const std::vector<std::string_view> arguments = argumentsOf(signature);
        std::string text;
        for (std::size_t i = 1; i < arguments.size(); ++i)
          text.append(i > 1 ? ", " : "").append(arguments[i]);
        if (std::ranges::count(all, "(" + text + ")") == 0) all.push_back("(" + text + ")");
      }
    }
    return all;
  }

private:
  [[nodiscard]] std::string_view between(std::size_t first, std::size_t last) const {
    return text_.substr(tokens_[first].span.begin, tokens_[last].span.end - tokens_[first].span.begin);
  }

  /// The tokens [first, last) on one line.
  [[nodiscard]] std::string spell(std::size_t first, std::size_t last) const {
    std::string text;
    for (std::size_t i = first; i < last; ++i) {
      const bool isWord = tokens_[i].kind != TokenKind::Symbol;
      const std::string_view previous = word(i - 1);
      if (i > first && isWord && previous != "(" && previous != "[") text += ' ';
      text += word(i);
    }
    return text;
  }

  void findFunctions() {
    if (word(0) != "functions") return;
    std::size_t start = 2;
    for (std::size_t i = start, depth = 1; i < tokens_.size() && depth > 0; ++i) {
      if (depth == 1 && word(i) == "{") addFunction(start, i);
      depth += word(i) == "{" ? 1 : 0;
      depth -= word(i) == "}" ? 1 : 0;
      if (word(i) == "}" || word(i) == ";") start = i + 1;
    }
  }

  void addFunction(std::size_t first, std::size_t last) {
    std::size_t name = first;
    while (name < last && tokens_[name].kind != TokenKind::Identifier) ++name;
    if (name < last && word(name + 1) == "(" && word(last - 1) == ")")
      functions_[std::string(word(name))].push_back(spell(name + 1, last) + " => " + spell(first, name));
  }

  std::string_view text_;
  std::vector<Token> tokens_;
  std::map<std::string, std::vector<std::string>, std::less<>> functions_;
  bool isInProse_;
};

/// Collects each name that starts with a prefix once.
class Offers {
public:
  Offers(const Context& context, std::string_view prefix, bool isAfterTilde)
      : context_(context), prefix_(prefix), isAfterTilde_(isAfterTilde), result_{prefix.size(), {}} {}

  void addWord(std::string_view name, std::string_view kind) {
    if (!isAfterTilde_ && isNew(name)) result_.choices.push_back({std::string(name), std::string(kind)});
  }

  void addFunction(std::string_view name) {
    if (isAfterTilde_ && !isDensity(name)) return;
    if (isAfterTilde_) name = name.substr(0, name.rfind('_'));
    if (!isNew(name)) return;
    const auto signatures = isAfterTilde_ ? context_.signaturesAfterTilde(name) : context_.signaturesOf(name);
    result_.choices.push_back({std::string(name), signatures.empty() ? "" : signatures.front()});
  }

  /// Those from here on go by their names as they are offered, so that `normal` comes before `normal_id_glm`.
  void sortRest() { sortedFrom_ = result_.choices.size(); }

  Completions take() {
    std::ranges::sort(std::span(result_.choices).subspan(sortedFrom_), {}, &Completion::name);
    return std::move(result_);
  }

private:
  bool isNew(std::string_view name) { return name.starts_with(prefix_) && seen_.emplace(name).second; }

  const Context& context_;
  std::string_view prefix_;
  bool isAfterTilde_;
  std::set<std::string> seen_;
  Completions result_;
  std::size_t sortedFrom_ = 0;
};

bool isOpener(std::string_view word) {
  return word == "(" || word == "[" || word == "{";
}

bool isCloser(std::string_view word) {
  return word == ")" || word == "]" || word == "}";
}

std::optional<CallHelp> helpFor(const Context& context, std::size_t name, std::size_t argument) {
  if (name >= context.tokens().size()) return std::nullopt;
  CallHelp help{std::string(context.word(name)), argument, {}};
  help.signatures = context.word(name - 1) == "~" ? context.signaturesAfterTilde(help.name)
                                                  : context.signaturesOf(help.name);
  std::vector<std::string> longEnough = help.signatures;
  std::erase_if(longEnough, [&](const std::string& signature) {
    const std::vector<std::string_view> arguments = argumentsOf(signature);
    return argument > 0 && arguments.size() <= argument && (arguments.empty() || arguments.back() != "...");
  });
  if (!longEnough.empty()) help.signatures = std::move(longEnough);
  return help.signatures.empty() ? std::nullopt : std::optional(std::move(help));
}

/// The tokens from `first` up to one of `ends` outside brackets, without spaces. Moves `first` to that one.
std::string readUpTo(const Context& context, std::size_t& first, std::string_view ends) {
  std::string text;
  for (std::size_t depth = 0; first < context.tokens().size(); ++first) {
    const std::string_view word = context.word(first);
    if (depth == 0 && (isCloser(word) || ends.find(word) != std::string_view::npos)) break;
    depth += isOpener(word) ? 1 : 0;
    depth -= isCloser(word) ? 1 : 0;
    text += word;
  }
  return text;
}

/// From the first statement that has the variable. False if one is no number.
bool readBounds(const Context& context, std::string_view variable, WrittenPrior& prior) {
  std::size_t name = 0;
  while (name < context.tokens().size() && context.word(name) != "parameters") ++name;
  while (name < context.tokens().size() && context.word(name) != variable) ++name;
  for (std::size_t i = name; i-- > 0 && context.word(i) != ";" && context.word(i) != "{";) {
    if (context.word(i) != "lower" && context.word(i) != "upper") continue;
    std::size_t value = i + 2;
    const std::optional<double> bound = parseDouble(readUpTo(context, value, ",>"));
    if (!bound) return false;
    (context.word(i) == "lower" ? prior.lower : prior.upper) = *bound;
  }
  return true;
}

}  // namespace

std::optional<WrittenPrior> priorAt(std::string_view text, std::size_t position) {
  const Context context(text);
  const std::vector<Token>& tokens = context.tokens();
  const auto endsStatement = [&](std::size_t i) {
    return context.word(i) == ";" || context.word(i) == "{" || context.word(i) == "}";
  };
  auto first = static_cast<std::size_t>(
      std::ranges::find_if(tokens, [&](const Token& token) { return token.span.end > position; }) -
      tokens.begin());
  if (first == tokens.size() || tokens[first].span.begin > position + 1) return std::nullopt;
  while (first > 0 && !endsStatement(first - 1)) --first;
  for (std::size_t i = first; i < tokens.size() && !endsStatement(i); ++i) {
    const std::string_view name = context.word(i);
    const bool isCall = name.ends_with("_lpdf") || name.ends_with("_lupdf");
    if (!isCall && context.word(i - 1) != "~") continue;
    std::size_t next = i + 2;
    WrittenPrior prior;
    // The variate stands before the bar, or between any loop's head and the tilde.
    if (context.word(first) == "for") {
      first += 2;
      readUpTo(context, first, ")");
      ++first;
    }
    std::size_t start = isCall ? next : first;
    const std::string_view variable = context.word(start);
    prior.variate = readUpTo(context, start, isCall ? "|" : "~");
    if (isCall) next = start + 1;
    prior.text = std::string(isCall ? name.substr(0, name.rfind('_')) : name) + '(' +
                 readUpTo(context, next, ";") + ')';
    const bool isPlain = prior.variate == variable || prior.variate.starts_with(std::string(variable) + '[');
    if (!isPlain || context.word(next + 1) == "T" || !readBounds(context, variable, prior)) break;
    return prior;
  }
  return std::nullopt;
}

Completions complete(std::string_view before) {
  const Context context(before);
  const std::vector<Token>& tokens = context.tokens();
  if (context.isInProse()) return {};
  const bool isTouching = !tokens.empty() && tokens.back().span.end == before.size();
  const bool isInWord = isTouching && tokens.back().kind <= TokenKind::Keyword;
  if (isTouching && !isInWord && tokens.back().kind != TokenKind::Symbol) return {};
  const std::size_t current = tokens.size() - (isInWord ? 1 : 0);

  Offers offers(context, context.word(current), context.word(current - 1) == "~");
  for (std::size_t i = current; i-- > 0;) {
    if (tokens[i].kind == TokenKind::Identifier && context.word(i + 1) != "(")
      offers.addWord(context.word(i), "variable");
  }
  for (const auto& function : context.functions()) offers.addFunction(function.first);
  for (const TypeName& type : typeNames()) {
    if (!type.word.starts_with("complex")) offers.addWord(type.word, "type");
  }
  for (const std::string_view keyword : keywords) offers.addWord(keyword, "keyword");
  offers.sortRest();
  for (const stanlib::Function& function : stanlib::allFunctions()) {
    if (isStanFunction(function.name)) offers.addFunction(function.name);
  }
  return offers.take();
}

std::optional<CallHelp> describeCall(std::string_view before) {
  const Context context(before);
  if (context.isInProse()) return std::nullopt;
  std::size_t depth = 0;
  std::size_t argument = 0;
  for (std::size_t i = context.tokens().size(); i-- > 0 && context.word(i) != ";";) {
    const std::string_view word = context.word(i);
    if (isCloser(word)) {
      ++depth;
    } else if (depth > 0) {
      depth -= isOpener(word) ? 1 : 0;
    } else if (word == "," || word == "|") {
      ++argument;
    } else if (isOpener(word)) {
      if (auto help = word == "(" ? helpFor(context, i - 1, argument) : std::nullopt) return help;
      argument = 0;
    }
  }
  return std::nullopt;
}

std::vector<std::string_view> argumentsOf(std::string_view signature) {
  std::vector<std::string_view> arguments;
  std::size_t start = 1;
  for (std::size_t i = 1, depth = 1; i < signature.size() && depth > 0; ++i) {
    depth += isOpener(signature.substr(i, 1)) ? 1 : 0;
    depth -= isCloser(signature.substr(i, 1)) ? 1 : 0;
    if (depth > 1 || (depth == 1 && signature[i] != ',')) continue;
    if (i > start) arguments.push_back(signature.substr(start, i - start));
    start = i + 2;
  }
  return arguments;
}

}  // namespace credence::lang
