#include "core/formats/tables/statistical/r_objects.h"

#include <archive.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <memory>
#include <utility>

#include "core/base/platform/libraries.h"
#include "core/base/text/utf8.h"
#include "core/formats/arrays/storage/library.h"
#include "core/formats/tables/table_file.h"

#define ARCHIVE(name) CREDENCE_IMPORT(Archive, archive_##name)

namespace credence::formats::r {
namespace {

/// A file's content, however R compressed it.
class Stream {
public:
  Stream(const std::filesystem::path& path, std::string origin, std::stop_token stop)
      : origin_(std::move(origin)), stop_(std::move(stop)) {
    archive_entry* entry = nullptr;
    // Any other answer would mean that libarchive lacks a codec and would start a program for it.
    for (const auto support : {ARCHIVE(read_support_filter_gzip), ARCHIVE(read_support_filter_bzip2),
                               ARCHIVE(read_support_filter_xz), ARCHIVE(read_support_filter_zstd),
                               ARCHIVE(read_support_format_raw)}) {
      if (support(archive_.get()) != ARCHIVE_OK) fail();
    }
    if (ARCHIVE(read_open_filename)(archive_.get(), path.c_str(), pieceBytes) != ARCHIVE_OK ||
        ARCHIVE(read_next_header)(archive_.get(), &entry) != ARCHIVE_OK)
      fail();
  }

  /// It lasts until the next call.
  std::string_view take(std::size_t count) {
    while (buffer_.size() - at_ < count) {
      if (stop_.stop_requested()) throw Cancelled();
      buffer_.erase(0, std::exchange(at_, 0));
      const std::size_t had = buffer_.size();
      buffer_.resize(had + pieceBytes);
      const la_ssize_t got = ARCHIVE(read_data)(archive_.get(), &buffer_[had], pieceBytes);
      if (got <= 0) fail();
      buffer_.resize(had + static_cast<std::size_t>(got));
    }
    return std::string_view(buffer_).substr(std::exchange(at_, at_ + count), count);
  }

  std::uint64_t bigEndian(std::size_t bytes) {
    std::uint64_t value = 0;
    for (const char byte : take(bytes)) value = value << 8U | static_cast<unsigned char>(byte);
    return value;
  }

private:
  static constexpr std::size_t pieceBytes = 1U << 16U;

  [[noreturn]] void fail() const {
    const char* cause = ARCHIVE(error_string)(archive_.get());
    throw Error(fmt::format("cannot read {}: {}", origin_, cause != nullptr ? cause : "it is cut short"));
  }

  std::unique_ptr<archive, int (*)(archive*)> archive_{ARCHIVE(read_new)(), ARCHIVE(read_free)};
  std::string origin_;
  std::stop_token stop_;
  std::string buffer_;
  std::size_t at_ = 0;
};

/// The other types, and the marks that only a stream has.
enum : int {
  Closure = 3,
  Environment = 4,
  Promise = 5,
  Call = 6,
  Special = 7,
  Builtin = 8,
  Characters = 9,
  Complex = 15,
  Dots = 17,
  Expressions = 20,
  Bytecode = 21,
  Pointer = 22,
  WeakReference = 23,
  Raw = 24,
  S4 = 25,
  Alternative = 238,
  PairsWithAttributes = 239,
  CallWithAttributes = 240,
  RepeatedCall = 243,
  FirstOfRepeats = 244,
  Persistent = 247,
  Package = 248,
  Namespace = 249,
  Reference = 255,
};

class Reader {
public:
  Reader(const std::filesystem::path& path, const std::string& origin, const std::stop_token& stop)
      : stream_(path, origin, stop), origin_(origin) {}

  std::vector<Object> read() {
    const bool isWorkspace = stream_.take(2) == "RD";
    if (isWorkspace) stream_.take(5);
    const int version = integer();
    stream_.take(8);
    if (version != 2 && version != 3) fail(fmt::format("its format is version {}, not 2 or 3", version));
    if (version == 3) encoding_ = stream_.take(length(1));
    if (isWorkspace) return item().items;
    std::vector<Object> objects;
    objects.push_back(item());
    return objects;
  }

private:
  static constexpr unsigned hasAttributes = 1U << 9U;
  static constexpr unsigned hasTag = 1U << 10U;
  static constexpr unsigned isLatin1 = 1U << 14U;

  /// Counts a level of nesting while it lasts.
  struct Level {
    explicit Level(Reader& owner) : reader(owner) {
      constexpr int deepest = 500;
      if (++reader.depth_ > deepest)
        reader.fail(fmt::format("its objects nest deeper than {}. Save the data frame by itself", deepest));
    }
    ~Level() { --reader.depth_; }
    Reader& reader;
  };

  [[noreturn]] void fail(std::string_view cause) const {
    throw Error(fmt::format("cannot read {}: {}", origin_, cause));
  }

  int integer() { return static_cast<int>(stream_.bigEndian(4)); }

  /// Holds what is about to be kept against the limit, before any of it is unpacked.
  std::size_t spend(std::uint64_t count, std::size_t bytesEach) {
    checkUnpackedBytes(count, origin_);
    checkUnpackedBytes(spent_ += count * bytesEach, origin_);
    return count;
  }

  std::size_t length(std::size_t bytesEach) {
    const int count = integer();
    if (count < -1) fail("it is damaged");
    return spend(count == -1 ? stream_.bigEndian(8) : static_cast<std::uint64_t>(count), bytesEach);
  }

  std::optional<std::string> characters(unsigned flags) {
    const int count = integer();
    if ((flags & 0xFFU) != Characters || count < -1) fail("it is damaged");
    if (count == -1) return std::nullopt;
    const std::string_view bytes = stream_.take(spend(static_cast<std::uint64_t>(count), 1));
    if ((flags & isLatin1) == 0 && isValidUtf8(bytes)) return std::string(bytes);
    const auto converted =
        platform::convertToUtf8(bytes, (flags & isLatin1) != 0 ? "CP1252" : encoding_.c_str());
    if (!converted || !converted->isWhole) fail(fmt::format("some of its text is not {}", encoding_));
    return converted->text;
  }

  void skipItems(std::size_t count) {
    for (; count > 0; --count) item();
  }

  Object item() { return item(static_cast<unsigned>(integer())); }

  Object item(unsigned flags) {
    const Level level(*this);
    spend(1, sizeof(Object));
    const auto type = static_cast<int>(flags & 0xFFU);
    if (isPair(type)) return pairs(flags);
    if (type == Alternative) return alternative();
    if (type == Reference) {
      const auto index = flags >> 8U != 0 ? flags >> 8U : static_cast<unsigned>(integer());
      if (index == 0 || index > references_.size()) fail("it is damaged");
      spend(references_[index - 1].size(), 1);
      return {.type = Object::Symbol, .texts = {references_[index - 1]}};
    }
    if (type == Object::Symbol) {
      references_.push_back(characters(static_cast<unsigned>(integer())).value_or(""));
      return {.type = Object::Symbol, .texts = {references_.back()}};
    }
    Object object{type};
    if (type == Environment || (type >= Persistent && type <= Namespace)) {
      integer();
      references_.emplace_back();
      skipItems(type == Environment ? 4 : length(1));
    } else if (type < Alternative) {
      readContent(object, flags);
      if ((flags & hasAttributes) != 0) object.attributes = item().items;
    }
    return object;
  }

  static bool isPair(int type) {
    return type == Object::Pairs || type == Closure || type == Promise || type == Call || type == Dots;
  }

  Object pairs(unsigned flags) {
    Object list{Object::Pairs};
    for (; isPair(static_cast<int>(flags & 0xFFU)); flags = static_cast<unsigned>(integer())) {
      if ((flags & hasAttributes) != 0) item();
      const Object tag = (flags & hasTag) != 0 ? item() : Object();
      list.items.push_back(item());
      if (!tag.texts.empty()) list.items.back().tag = tag.texts.front().value_or("");
    }
    item(flags);
    return list;
  }

  void readContent(Object& object, unsigned flags) {
    switch (object.type) {
      case Object::Logical:
      case Object::Integer:
        for (std::size_t count = length(sizeof(double)); count > 0; --count) {
          const int value = integer();
          object.numbers.push_back(value == std::numeric_limits<int>::min() ? std::nan("") : value);
        }
        return;
      case Object::Real:
        for (std::size_t count = length(sizeof(double)); count > 0; --count)
          object.numbers.push_back(std::bit_cast<double>(stream_.bigEndian(8)));
        return;
      case Object::Text:
        for (std::size_t count = length(sizeof(object.texts[0])); count > 0; --count)
          object.texts.push_back(characters(static_cast<unsigned>(integer())));
        return;
      case Object::List:
      case Expressions:
        for (std::size_t count = length(1); count > 0; --count) object.items.push_back(item());
        return;
      case Characters:
        characters(flags);
        return;
      case Complex:
        stream_.take(16 * length(16));
        return;
      case Special:
      case Builtin:
      case Raw:
        stream_.take(length(1));
        return;
      case Pointer:
      case WeakReference:
        references_.emplace_back();
        return skipItems(object.type == Pointer ? 2 : 0);
      case Bytecode:
        integer();
        return skipBytecode();
      case S4:
        return;
      default:
        fail("it is damaged");
    }
  }

  void skipBytecode() {
    const Level level(*this);
    item();
    for (std::size_t count = length(1); count > 0; --count) {
      const int type = integer();
      type == Bytecode ? skipBytecode() : skipCall(type);
    }
  }

  void skipCall(int type) {
    const Level level(*this);
    for (;; type = integer()) {
      if (type == RepeatedCall || type == FirstOfRepeats) integer();
      if (type == RepeatedCall) return;
      if (type == FirstOfRepeats) type = integer();
      const bool isAttributed = type == PairsWithAttributes || type == CallWithAttributes;
      skipItems(isAttributed ? 2 : 1);
      if (!isAttributed && type != Object::Pairs && type != Call) return;
      skipCall(integer());
    }
  }

  /// R's compact forms of `1:n`, of `as.character(numbers)` and of a vector that is known to be sorted.
  Object alternative() {
    const Object info = item();
    Object state = item();
    const bool isNamed = !info.items.empty() && !info.items[0].texts.empty();
    const std::string kind = isNamed ? info.items[0].texts[0].value_or("") : "";
    Object object{Alternative};
    if (kind.starts_with("compact_") && state.numbers.size() == 3) {
      object.type = Object::Real;
      const double count = state.numbers[0] >= 0 ? std::min(state.numbers[0], 0x1p53) : 0;
      object.numbers.resize(spend(static_cast<std::uint64_t>(count), sizeof(double)));
      for (std::size_t i = 0; i < object.numbers.size(); ++i)
        object.numbers[i] = state.numbers[1] + static_cast<double>(i) * state.numbers[2];
    } else if (kind.starts_with("wrap_") && !state.items.empty()) {
      object = std::move(state.items[0]);
    } else if (kind == "deferred_string" && !state.items.empty()) {
      object.type = Object::Text;
      spend(state.items[0].numbers.size(), sizeof(object.texts[0]));
      for (const double number : state.items[0].numbers)
        object.texts.push_back(std::isnan(number) ? std::nullopt
                                                  : std::optional(fmt::format("{:.15g}", number)));
    }
    object.attributes = item().items;
    return object;
  }

  Stream stream_;
  const std::string& origin_;
  std::string encoding_ = "CP1252";
  std::vector<std::string> references_;  ///< Symbols by their names, and all else as empty.
  std::uint64_t spent_ = 0;
  int depth_ = 0;
};

}  // namespace

const Object& Object::attribute(std::string_view name) const {
  static const Object none;
  const auto found = std::ranges::find(attributes, name, &Object::tag);
  return found == attributes.end() ? none : *found;
}

bool Object::inherits(std::string_view className) const {
  return std::ranges::any_of(attribute("class").texts,
                             [className](const auto& each) { return each == className; });
}

std::string unpackedStart(const std::filesystem::path& path) {
  return std::string(Stream(path, path.string(), {}).take(5));
}

std::vector<Object> readObjects(const std::filesystem::path& path, const std::string& origin,
                                const std::stop_token& stop) {
  return Reader(path, origin, stop).read();
}

}  // namespace credence::formats::r
