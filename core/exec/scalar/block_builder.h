#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "core/exec/scalar/program.h"

namespace credence::exec::scalar {

/// Hands out the memory, constants and calls of a program.
class Allocator {
public:
  /// Throws ops::Misuse past the limit on memory, as does `table`.
  Area memory(std::size_t size);
  Area table(const double* numbers, std::size_t size);
  Area constant(double number);
  std::int32_t call(Resources::Call function);
  [[nodiscard]] const std::shared_ptr<Resources>& resources() const { return resources_; }

private:
  std::shared_ptr<Resources> resources_ = std::make_shared<Resources>();
  std::unordered_map<std::uint64_t, Area> constants_;
};

struct Place {
  Area area;
  std::int32_t element = 0;
  Id offset = none;
  bool isPack =
      false;  ///< No block may write what it has loaded as a pack, or load what it has stored as one.
};

/// Writes the code of one block. It folds numbers, makes equal instructions one, and takes from a store what
/// would be loaded again. None of that changes a bit of any number.
class BlockBuilder final : public ops::SymbolWriter {
public:
  explicit BlockBuilder(Allocator& allocator) : allocator_(allocator) {}

  Id number(double value) override { return load({allocator_.constant(value)}); }
  Id compute(ops::Operation operation, Id a, Id b = none, Id c = none) override;
  Id call(ops::ScalarFunction function, Id a, Id b) override;
  Id call(std::int32_t callee, Area area);
  Id load(Place place);
  void store(Place place, Id value);
  /// Stores a value as soon as it is computed, to a place that nothing else in the block touches.
  void keep(Id value, Place place) { kept_.emplace(value, place); }
  void check(Id lower, Id upper, Outcome failure);

  [[nodiscard]] Allocator& allocator() const { return allocator_; }
  [[nodiscard]] std::optional<double> numberOf(Id id) const;
  [[nodiscard]] const Instruction& operator[](Id id) const { return code_[id]; }
  /// The block with this code, less what nothing needs.
  [[nodiscard]] Block finish(Block block) const;

private:
  using Key = std::array<std::uint64_t, 3>;
  struct Hash {
    std::size_t operator()(const Key& key) const;
  };

  Id add(const Instruction& instruction);
  /// Finds an equal instruction, or adds this one.
  Id share(const Instruction& instruction);
  [[nodiscard]] bool is(Id id, double number) const;
  [[nodiscard]] bool is(Id id, ops::Operation operation) const;
  /// These two give `none` if they find nothing shorter.
  Id maskOfZero(Id id);
  Id simplify(ops::Operation operation, Id a, Id b, Id c);
  /// Forgets what a write to the area could change.
  void forget(Area area, Id offset);
  /// The stores to the area so far may be read.
  void observe(Area area);

  Allocator& allocator_;
  std::vector<Instruction> code_;
  std::vector<bool> isOverwritten_;
  std::unordered_map<Key, Id, Hash> shared_;
  std::map<std::int32_t, Id> atAddresses_;                              ///< What memory is known to hold.
  std::map<std::tuple<std::int32_t, Id, std::int32_t>, Id> atOffsets_;  ///< By area, offset and element.
  std::map<std::int32_t, std::pair<Id, Id>> unreadStores_;              ///< With what was there before each.
  std::multimap<Id, Place> kept_;
};

}  // namespace credence::exec::scalar
