#include "core/exec/dependence.h"

namespace credence::exec {

using ir::Procedure;
using Form = Procedure::Statement::Form;

Dependence::Dependence(const Procedure& procedure, Sources sources)
    : nodes(procedure.graph().end()), scopes(procedure.scopeCount()), sources_(sources) {
  for (const Procedure::Array& array : procedure.arrays()) {
    arrays.push_back(array.role != Procedure::Array::Role::Local && !array.given.isConstant() &&
                     (sources.decisions || array.given.kind() != ir::Kind::Int));
  }
  const ir::Graph& graph = procedure.graph();
  do {
    for (ir::NodeId id = ir::Graph::parameterNode + 1; id < graph.end(); ++id) {
      const ops::Op* op = graph[id].op;
      bool varies = false;
      graph.forEachInput(id, [&](ir::NodeId input) { varies = varies || nodes[input]; });
      if (op == &Procedure::loadOp()) {
        const ir::Cell array = procedure.addressOf({id, 0}).array;
        varies = varies || (!array.isReference() && arrays[static_cast<std::size_t>(array.number())]);
      }
      nodes[id] = nodes[id] || varies;
    }
  } while (spread(procedure, procedure.body(), false));
}

bool Dependence::reaches(const Procedure::Statement& statement) const {
  if (statement.form == Form::Store || statement.form == Form::Fill)
    return arrays[static_cast<std::size_t>(statement.address.array.number())];
  return statement.form >= Form::Loop ? scopes[statement.scope] : reaches(statement.value);
}

bool Dependence::spread(const Procedure& procedure, const Procedure::Body& body, bool isDecided) {
  bool isNew = false;
  const auto mark = [&](std::vector<bool>::reference flag) {
    isNew = isNew || !flag;
    flag = true;
  };
  for (const Procedure::Statement& statement : body) {
    if (statement.form == Form::Evaluate) {
      const ir::NodeId node = statement.value.node();
      if (sources_.effects && procedure.graph()[node].op != &Procedure::loadOp()) mark(nodes[node]);
    } else if (statement.form == Form::Store || statement.form == Form::Fill) {
      const auto array = static_cast<std::size_t>(statement.address.array.number());
      const bool mayVary = sources_.decisions || procedure.arrays()[array].given.kind() != ir::Kind::Int;
      if (mayVary && (isDecided || reaches(statement.value) || reaches(statement.address.offset)))
        mark(arrays[array]);
    } else if (statement.form == Form::Leave) {
      if (isDecided) mark(scopes[statement.scope]);
    } else if (statement.form != Form::Check) {
      for (const Procedure::Body* part : {&statement.body, &statement.otherwise})
        isNew = spread(procedure, *part, isDecided || (sources_.decisions && reaches(statement))) || isNew;
    }
  }
  return isNew;
}

}  // namespace credence::exec
