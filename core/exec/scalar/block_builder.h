#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "core/exec/scalar/elementary.h"
#include "core/exec/scalar/program.h"

namespace credence::exec::scalar {

/// Hands out the memory, constants and calls of a program.
class Allocator {
public:
  explicit Allocator(std::size_t lanes = 1) { resources_->lanes = lanes; }

  [[nodiscard]] std::int32_t lanes() const { return static_cast<std::int32_t>(resources_->lanes); }
  /// Throws ops::Misuse past the limit on memory, as does `table`.
  Area memory(std::size_t size);
  /// Aligned, with a value for each lane.
  Area packs(std::size_t count);
  Area table(const double* numbers, std::size_t size);
  Area constant(double number);
  std::int32_t call(Resources::Call function);
  [[nodiscard]] const std::shared_ptr<Resources>& resources() const { return resources_; }

private:
  std::shared_ptr<Resources> resources_ = std::make_shared<Resources>();
  std::unordered_map<std::uint64_t, Area> constants_;
};

/// An offset that is not uniform gives each lane a place of its own. An area that is written must always be
/// accessed in one way: by single values, or by packs that do not overlap in part.
struct Place {
  Area area;
  std::int32_t element = 0;
  Id offset = none;
  bool isPack = false;  ///< Else only a uniform value may be stored.
};

/// Writes the code of one block. It folds numbers, makes equal instructions one, and takes from a store what
/// would be loaded again. None of that changes a bit of any number.
class BlockBuilder final : public ops::SymbolWriter {
public:
  explicit BlockBuilder(Allocator& allocator)
      : hasQuickFunctions(allocator.lanes() > 1), allocator_(allocator) {}

  Id number(double value) override { return load({allocator_.constant(value)}); }
  Id compute(ops::Operation operation, Id a, Id b = none, Id c = none) override;
  Id compute(Primitive primitive, Id a, Id b = none, Id c = none);
  Id fused(Id a, Id b, Id c) override;
  Id call(ops::ScalarFunction function, Id a, Id b) override;
  Id call(std::int32_t callee, Area area);
  Id load(Place place);
  void store(Place place, Id value);
  /// Lanes may share a place.
  void addTo(Place place, Id value);
  /// Stores a value as soon as it is computed, to a place that nothing else in the block touches.
  void keep(Id value, Place place) { kept_.emplace(value, place); }
  /// With a mask, only for its lanes.
  void check(Id lower, Id upper, Outcome failure, Id mask = none);

  [[nodiscard]] Allocator& allocator() const { return allocator_; }
  [[nodiscard]] std::optional<double> numberOf(Id id) const;
  [[nodiscard]] bool is(Id id, ops::Operation operation) const;
  /// Whether it is known to be the same in all lanes.
  [[nodiscard]] bool isUniform(Id id) const { return id == none || isUniform_[id]; }
  [[nodiscard]] const Instruction& operator[](Id id) const { return code_[id]; }
  /// The block with this code, less what nothing needs.
  [[nodiscard]] Block finish(Block block) const;

  /// Exponentials and logarithms are written out where the processor allows, and so may differ from the C
  /// library's in the last bit.
  bool hasQuickFunctions;
  /// A mask of the lanes whose results matter, unless all do.
  Id busyLanes = none;

private:
  using Key = std::array<std::uint64_t, 3>;
  struct Hash {
    std::size_t operator()(const Key& key) const;
  };

  Id add(const Instruction& instruction);
  /// Finds an equal instruction, or adds this one.
  Id share(const Instruction& instruction);
  [[nodiscard]] bool is(Id id, double number) const;
  /// These give `none` if they find nothing shorter.
  Id maskOfZero(Id id);
  Id simplify(ops::Operation operation, Id a, Id b, Id c);
  Id simplifyChoice(Id mask, Id yes, Id no);
  Id simplifySteps(Id mask, Id yes, Id no);
  [[nodiscard]] Instruction access(Instruction::Form form, Place place, Id value) const;
  /// What the place is known to hold, or `none`.
  Id& knownAt(Place place);
  /// Forgets what the area holds, but for the places with one offset.
  void forget(Area area, std::optional<Id> spared);
  /// The stores to the area so far may be read.
  void observe(Area area);

  Allocator& allocator_;
  std::vector<Instruction> code_;
  std::vector<bool> isOverwritten_;
  std::vector<bool> isUniform_;
  std::unordered_map<Key, Id, Hash> shared_;
  std::map<std::tuple<std::int32_t, Id, std::int32_t, bool>, Id>
      known_;                                               ///< By area, offset, element and form.
  std::map<std::int32_t, std::pair<Id, Id>> unreadStores_;  ///< With what was there before each.
  Elementary elementary_;
  std::multimap<Id, Place> kept_;
};

}  // namespace credence::exec::scalar
