#include "core/sweep/spec/space.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "core/base/numbers.h"
#include "core/base/text/display.h"
#include "core/lang/suggest.h"

namespace credence::sweep {
namespace {

using Kind = Node::Kind;

constexpr std::string_view gridWord = "grid_search";
constexpr std::string_view choiceWord = "choice";
constexpr std::string_view literalWord = "literal";

const std::vector<std::string_view>& keywords() {
  static const std::vector<std::string_view> words = [] {
    std::vector<std::string_view> all{gridWord, choiceWord};
    for (const DomainKind& kind : domainKinds()) all.push_back(kind.name);
    return all;
  }();
  return words;
}

bool isKeyword(std::string_view key) {
  return std::ranges::find(keywords(), key) != keywords().end();
}

class SpaceParser {
public:
  explicit SpaceParser(std::vector<std::string>& warnings) : warnings_(warnings) {}

  NodePtr parse(const Field& field, std::uint64_t salt, bool isRoot = false) {
    Node node{.place = field.path, .salt = salt};
    const Json& value = *field.value;
    const std::string onlyKey = value.is_object() && value.size() == 1 ? value.begin().key() : "";
    if (value.is_array()) {
      node.kind = Kind::List;
      addEntries(node, field);
    } else if (!value.is_object() || (onlyKey == literalWord && !isRoot)) {
      node.constant = std::make_shared<const Json>(value.is_object() ? value.front() : value);
    } else if (isKeyword(onlyKey) && value.front().is_array()) {
      readKeyword(node, onlyKey, field);
    } else {
      addMembers(node, field, isRoot);
    }
    return completed(std::move(node));
  }

private:
  void addEntries(Node& node, const Field& list) {
    for (const Field& entry : list.entries()) {
      node.children.push_back(parse(entry, mix(node.salt, node.children.size())));
    }
  }

  void readKeyword(Node& node, const std::string& word, const Field& field) {
    if (const DomainKind* kind = findDomainKind(word)) {
      node.kind = Kind::Random;
      node.domain.emplace(*kind, field[word]);
      return;
    }
    node.kind = word == gridWord ? Kind::Grid : Kind::Choice;
    addEntries(node, field[word]);
    if (node.children.empty()) field[word].failExpecting("at least one value");
  }

  void addMembers(Node& node, const Field& field, bool isRoot) {
    node.kind = Kind::Object;
    for (const auto& [key, value] : field.value->items()) {
      const Field member{&value, joinPath(field.path, key)};
      node.keys.push_back(key);
      node.children.push_back(parse(member, mix(node.salt, hashText(key))));
      if (!node.children.back()->varies && (!isRoot || key == gridWord)) {
        checkConstantMember(member, key, field.value->size() == 1);
      }
    }
  }

  /// A slip in a domain would otherwise run every trial with the slip as its value.
  void checkConstantMember(const Field& member, const std::string& key, bool isAlone) {
    const auto fail = [&member](std::string_view problem) {
      member.fail(
          fmt::format("{} (to pass an object as it is, write {{\"{}\": OBJECT}})", problem, literalWord));
    };
    const bool isList = member.value->is_array();
    if (isKeyword(key) && isAlone) fail("expected a list after it");
    if (isKeyword(key) && isList) fail("it must be the only key of its object");
    if (!isAlone) return;
    if (key == "eval" || key == "sample_from") {
      warnings_.push_back(printable(member.path, 200) +
                          ": nothing in a spec is run, so this is passed as it is");
    }
    const std::string hint = isList ? lang::suggest(key, keywords()) : "";
    if (!hint.empty()) fail("unknown domain" + hint);
  }

  std::vector<std::string>& warnings_;
};

void requireObjects(const Node& node) {
  if (node.kind == Kind::Object) return;
  if (!node.isPick()) throw KeyError(node.place, "expected an object of names and their values");
  for (const NodePtr& child : node.children) requireObjects(*child);
}

/// Builds one configuration.
class Resolver {
public:
  using ShareOf = std::function<double(const Node&)>;

  /// With `shareOf` the key is not used.
  Resolver(const Node& space, std::uint64_t point, std::uint64_t key, const ShareOf* shareOf = nullptr)
      : key_(key), shareOf_(shareOf) {
    picks_.reserve(8);
    pick(space.axes, space.points, point);
  }

  [[nodiscard]] std::vector<std::pair<const Node*, std::size_t>> levels() const {
    std::vector<std::pair<const Node*, std::size_t>> all;
    for (const auto& [axis, value] : picks_)
      all.emplace_back(axis,
                       std::ranges::find(axis->children, value, &NodePtr::get) - axis->children.begin());
    return all;
  }

  /// The outermost axes are fixed first, the last one slowest. The grids inside the values that they took
  /// are the next axes, and vary faster still.
  void pick(std::span<const Node* const> axes, std::uint64_t points, std::uint64_t point) {
    const std::size_t first = picks_.size();
    picks_.resize(first + axes.size());
    bool hasInner = false;
    for (std::size_t i = axes.size(); i-- > 0;) {
      const Node& axis = *axes[i];
      const std::uint64_t block = points / axis.points;
      // Without inner grids, each value is one point.
      const auto start = axis.points == axis.children.size()
                             ? axis.starts.begin() + static_cast<std::ptrdiff_t>(point / block)
                             : std::ranges::upper_bound(axis.starts, point / block) - 1;
      const Node& value = *axis.children[static_cast<std::size_t>(start - axis.starts.begin())];
      point -= *start * block;
      points = block * value.points;
      picks_[first + i] = {&axis, &value};
      hasInner = hasInner || !value.axes.empty();
    }
    if (!hasInner) return;
    std::vector<const Node*> inner;
    for (const Pick& picked : std::span(picks_).subspan(first)) {
      inner.insert(inner.end(), picked.value->axes.begin(), picked.value->axes.end());
    }
    pick(inner, points, point);
  }

  [[nodiscard]] Json build(const Node& node) const {
    switch (node.kind) {
      case Kind::Constant:
        return *node.constant;
      case Kind::Random:
        return shareOf_ != nullptr ? node.domain->at((*shareOf_)(node))
                                   : node.domain->draw(mix(key_, node.salt));
      case Kind::Choice:
        if (shareOf_ != nullptr)
          return build(*node.children.at(
              static_cast<std::size_t>((*shareOf_)(node) * static_cast<double>(node.children.size()))));
        return build(*node.children[drawBelow(mix(key_, node.salt), node.children.size())]);
      case Kind::Grid:
        return build(*std::ranges::find(picks_, &node, &Pick::axis)->value);
      case Kind::List: {
        Json::array_t list;
        list.reserve(node.children.size());
        for (const NodePtr& child : node.children) list.push_back(build(*child));
        return list;
      }
      case Kind::Object:
        break;
    }
    Json::object_t object;
    object.reserve(node.children.size());
    for (std::size_t i = 0; i < node.keys.size(); ++i)
      object.emplace_back(node.keys[i], build(*node.children[i]));
    return object;
  }

private:
  struct Pick {
    const Node* axis = nullptr;
    const Node* value = nullptr;
  };

  std::uint64_t key_;
  const ShareOf* shareOf_;
  std::vector<Pick> picks_;
};

void collectAt(const Node& node, std::string_view path, std::vector<const Node*>& found) {
  if (node.isPick()) {
    for (const NodePtr& child : node.children) collectAt(*child, path, found);
    return;
  }
  if (path.empty()) found.push_back(&node);
  for (std::size_t end = 0; !path.empty() && end != std::string_view::npos;) {
    end = path.find('/', end + 1);
    if (const Node* child = node.child(path.substr(0, end))) {
      collectAt(*child, end == std::string_view::npos ? "" : path.substr(end + 1), found);
    }
  }
}

}  // namespace

const Node* Node::child(std::string_view key) const {
  std::int64_t position = -1;
  if (kind == Kind::Object) position = std::ranges::find(keys, key) - keys.begin();
  if (kind == Kind::List) position = parseInteger(key).value_or(-1);
  return position >= 0 && position < std::ssize(children) ? children[static_cast<std::size_t>(position)].get()
                                                          : nullptr;
}

NodePtr completed(Node node) {
  const auto made = std::make_shared<Node>(std::move(node));
  const bool isGrid = made->kind == Kind::Grid;
  made->varies = made->isPick() || made->kind == Kind::Random;
  made->points = isGrid ? 0 : 1;
  made->starts.clear();
  made->axes.assign(isGrid ? 1 : 0, made.get());
  std::vector<std::size_t> order(made->children.size());
  std::iota(order.begin(), order.end(), 0);
  if (made->kind == Kind::Object) {
    std::ranges::sort(order,
                      [&keys = made->keys](std::size_t a, std::size_t b) { return keys[a] < keys[b]; });
  }
  for (const std::size_t position : order) {
    const Node& child = *made->children[position];
    if (made->kind == Kind::Choice && !child.axes.empty()) {
      throw KeyError(child.axes.front()->place,
                     "a grid cannot lie inside a choice, since the number of trials would depend on chance");
    }
    if (isGrid ? child.points > mostTrials - made->points : child.points > mostTrials / made->points) {
      throw KeyError(made->place, "the grid has more than 2^53 points");
    }
    made->varies = made->varies || child.varies;
    if (isGrid) {
      made->starts.push_back(made->points);
      made->points += child.points;
    } else {
      made->points *= child.points;
      made->axes.insert(made->axes.end(), child.axes.begin(), child.axes.end());
    }
  }
  return made;
}

NodePtr parseSpace(const Field& space, std::vector<std::string>& warnings) {
  if (!space) space.failExpecting("an object of names and their values");
  NodePtr root = SpaceParser(warnings).parse(space, 0, true);
  requireObjects(*root);
  return root;
}

Json resolve(const Node& space, std::uint64_t point, std::uint64_t key) {
  return Resolver(space, point, key).build(space);
}

Json resolve(const Node& space, std::uint64_t point, const std::function<double(const Node&)>& shareOf) {
  return Resolver(space, point, 0, &shareOf).build(space);
}

std::vector<std::pair<const Node*, std::size_t>> gridLevels(const Node& space, std::uint64_t point) {
  return Resolver(space, point, 0).levels();
}

std::vector<const Node*> nodesAt(const Node& space, std::string_view path) {
  std::vector<const Node*> found;
  collectAt(space, path, found);
  return found;
}

}  // namespace credence::sweep
