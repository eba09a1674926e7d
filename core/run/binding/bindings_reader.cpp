#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/error.h"
#include "core/base/numbers.h"
#include "core/base/text/display.h"
#include "core/formats/json/scanner.h"
#include "core/formats/stan_data/stan_json.h"
#include "core/run/binding/bindings.h"

namespace credence::run {
namespace {

namespace fs = std::filesystem;
using Kind = formats::JsonScanner::Kind;

class Reader {
public:
  Reader(std::string_view text, const fs::path& file)
      : text_(text), origin_(file.string()), folder_(file.parent_path()), scanner_(text, origin_) {}

  Bindings read() {
    Bindings bindings;
    readObject([&](const std::string& key) {
      if (key == "credence_bindings") {
        readVersion();
      } else if (key == "files") {
        readList([&] { bindings.files.push_back(readFile()); });
      } else if (key == "variables") {
        readObject([&](const std::string& name) { bindings.variables[name] = readVariable(name); });
      } else if (key == "labels") {
        readObject([&](const std::string& size) { bindings.labels[size] = readLabels(); });
      } else if (key == "drop_incomplete_rows") {
        bindings.dropIncompleteRows = readFlag();
      } else {
        refuseKey(key, "files, variables, labels or drop_incomplete_rows");
      }
    });
    scanner_.expectEnd();
    return bindings;
  }

private:
  void readVersion() {
    const std::size_t version = readCount();
    if (version <= bindingsVersion) return;
    scanner_.fail(start_, newerFormat("this file of bindings", version, bindingsVersion));
  }

  BoundFile readFile() {
    if (scanner_.peek() != Kind::Object) return {readPath()};
    const std::size_t start = scanner_.offset();
    BoundFile file;
    readObject([&](const std::string& key) {
      if (key == "path") {
        file.path = readPath();
      } else if (key == "sheet") {
        file.csv.sheet = readText();
      } else if (key == "decimal_mark") {
        file.csv.decimalMark = readEither(".", ",") ? '.' : ',';
      } else if (key == "header_row") {
        file.csv.headerRow = readCount();
      } else if (key == "missing") {
        file.csv.missing = readTexts();
      } else if (key == "summary_rows") {
        file.csv.summaryRows =
            readEither("keep", "leave out") ? formats::SummaryRows::Keep : formats::SummaryRows::LeaveOut;
      } else if (key == "encoding") {
        file.encoding = readText();
      } else if (key == "key") {
        file.key = readTexts();
      } else {
        refuseKey(key, "path, sheet, encoding, decimal_mark, header_row, missing, summary_rows or key");
      }
    });
    if (file.path.empty()) scanner_.fail(start, R"(this file has no "path")");
    return file;
  }

  VariableChoice readVariable(const std::string& name) {
    VariableChoice choice;
    if (scanner_.peek() == Kind::String) return {.from = readTexts()};
    const std::size_t start = scanner_.offset();
    readObject([&](const std::string& key) {
      if (key == "from") {
        choice.from = readTexts();
      } else if (key == "file") {
        choice.file = readPath();
      } else if (key == "value") {
        choice.value = readValue(name);
      } else if (key == "intercept") {
        choice.intercept = readFlag();
      } else if (key == "standardize") {
        choice.standardize = readFlag();
      } else if (key == "indices") {
        choice.indices = readFlag();
      } else if (key == "values") {
        readObject([&](const std::string& text) { choice.values[text] = readNumber(); });
      } else {
        refuseKey(key, "from, file, value, intercept, standardize, indices or values");
      }
    });
    if (!choice.value.empty() && !choice.from.empty()) {
      scanner_.fail(start, fmt::format(R"({} has both "value" and "from"; keep one)", printable(name)));
    }
    return choice;
  }

  std::string readValue(std::string_view name) {
    scanner_.peek();
    const std::size_t start = scanner_.offset();
    scanner_.skipValue();
    std::string value(text_.substr(start, scanner_.offset() - start));
    formats::parseStanValue(value, name, origin_ + ", in the value");
    // However it was indented, it fits a field of one line.
    std::erase_if(value, [](char c) { return c == ' ' || c == '\t' || c == '\n'; });
    return value;
  }

  std::vector<std::string> readLabels() {
    scanner_.peek();
    const std::size_t start = scanner_.offset();
    std::vector<std::string> labels = readTexts();
    std::set<std::string_view> seen;
    for (const std::string& label : labels) {
      if (seen.insert(label).second) continue;
      scanner_.fail(start, fmt::format("the label \"{}\" is given twice", printable(label)));
    }
    return labels;
  }

  void expect(Kind kind, std::string_view what) {
    const Kind found = scanner_.peek();
    start_ = scanner_.offset();
    if (found != kind) refuseValue(what);
  }

  [[noreturn]] void refuseValue(std::string_view what) {
    const std::string_view rest = text_.substr(start_);
    scanner_.fail(start_, fmt::format("expected {}, but found '{}'", what,
                                      printable(rest.substr(0, rest.find_first_of(",}\n", 1)), 30)));
  }

  [[noreturn]] void refuseKey(std::string_view key, std::string_view known) {
    scanner_.fail(start_, fmt::format("\"{}\" is not a setting here; expected {}", printable(key), known));
  }

  void readObject(const std::function<void(const std::string& key)>& readMember) {
    expect(Kind::Object, "an object in braces");
    std::set<std::string> keys;
    for (bool more = scanner_.enter(); more; more = scanner_.next()) {
      start_ = scanner_.offset();
      const std::string key = scanner_.readKey();
      if (!keys.insert(key).second)
        scanner_.fail(start_, fmt::format("'{}' is given a second time", printable(key)));
      readMember(key);
    }
  }

  /// One item may stand alone, without brackets.
  void readList(const std::function<void()>& readItem) {
    if (scanner_.peek() != Kind::Array) return readItem();
    for (bool more = scanner_.enter(); more; more = scanner_.next()) readItem();
  }

  std::string readText() {
    expect(Kind::String, "text in double quotes");
    return scanner_.readString();
  }

  std::vector<std::string> readTexts() {
    std::vector<std::string> texts;
    readList([&] { texts.push_back(readText()); });
    return texts;
  }

  fs::path readPath() {
    const std::string path = readText();
    if (path.empty()) refuseValue("the name of a file");
    return folder_ / path;
  }

  bool readFlag() {
    expect(Kind::Word, "true or false");
    const std::string_view word = scanner_.readWord();
    if (word != "true" && word != "false") refuseValue("true or false");
    return word == "true";
  }

  /// True for the first.
  bool readEither(std::string_view first, std::string_view second) {
    const std::string text = readText();
    if (text != first && text != second) refuseValue(fmt::format(R"("{}" or "{}")", first, second));
    return text == first;
  }

  double readNumber() {
    expect(Kind::Word, "a number");
    const double number = parseDouble(scanner_.readWord()).value_or(std::nan(""));
    if (std::isnan(number)) refuseValue("a number");
    return number;
  }

  std::size_t readCount() {
    expect(Kind::Word, "a whole number");
    const double count = parseDouble(scanner_.readWord()).value_or(0);
    if (!(count >= 1 && count < 0x1p31) || count != static_cast<int>(count))
      refuseValue("a whole number from 1");
    return static_cast<std::size_t>(count);
  }

  std::string_view text_;
  std::string origin_;
  fs::path folder_;
  formats::JsonScanner scanner_;
  std::size_t start_ = 0;  ///< Of the last key or value.
};

}  // namespace

bool looksLikeBindings(std::string_view text) {
  return text.find("\"credence_bindings\"") != std::string_view::npos;
}

Bindings parseBindings(std::string_view text, const fs::path& file) {
  return Reader(text, file).read();
}

}  // namespace credence::run
