#include "core/trace/variable.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"

namespace credence::trace {
namespace {

class MemorySource final : public DrawSource {
public:
  MemorySource(std::vector<std::vector<double>> chains, std::size_t rowSize)
      : chains_(std::move(chains)), rowSize_(rowSize) {}

  void read(std::size_t chain, array::Range draws, array::Range elements,
            std::span<double> out) const override {
    CREDENCE_ASSERT(chain < chains_.size() && draws.end() * rowSize_ <= chains_[chain].size());
    CREDENCE_ASSERT(elements.end() <= rowSize_ && out.size() == draws.count * elements.count);
    for (std::size_t i = 0; i < draws.count; ++i) {
      std::copy_n(chains_[chain].data() + (draws.first + i) * rowSize_ + elements.first, elements.count,
                  out.data() + i * elements.count);
    }
  }

private:
  std::vector<std::vector<double>> chains_;
  std::size_t rowSize_;
};

}  // namespace

std::string Dimension::label(std::size_t position) const {
  if (position < labels.size()) return labels[position];
  return std::to_string(firstIndex + static_cast<std::int64_t>(position));
}

array::Shape Variable::shape() const {
  array::Shape sizes;
  for (const Dimension& dimension : dimensions) sizes.push_back(dimension.size);
  return sizes;
}

std::size_t Variable::size() const {
  return array::elementCount(shape());
}

std::string Variable::label(std::size_t element) const {
  if (dimensions.empty()) return name;
  const auto index = array::unflatten(element, shape());
  std::string text = name;
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    text += axis == 0 ? '[' : ',';
    text += dimensions[axis].label(index[axis]);
  }
  return text + ']';
}

std::shared_ptr<const DrawSource> drawsInMemory(std::vector<std::vector<double>> chains,
                                                std::size_t rowSize) {
  return std::make_shared<MemorySource>(std::move(chains), rowSize);
}

}  // namespace credence::trace
