#include "models/graph/plan/dag.hpp"

#include <algorithm>
#include <map>

#include "kernels/math/checks.hpp"
#include "models/graph/arrays.hpp"
#include "models/graph/block.hpp"
#include "models/graph/checks.hpp"
#include "models/graph/operations.hpp"

namespace warpfrog::plan {

namespace op = operations;

constexpr Primitive term{}, constant{};

Dag::Dag(const Graph& graph) : graph_(&graph) {
  nodes_.reserve(graph.size() + graph.size() / 4);
  for (NodeId id = 0; id < graph.size(); ++id) {
    nodes_.push_back({graph.node(id).primitive, graph.operands(id), graph.node(id).site,
                      std::max(0, graph.node(id).rows)});
  }
  std::vector<Real> roots = graph.outputs();
  roots.insert(roots.end(), graph.requirements().begin(), graph.requirements().end());
  for (const Graph::Term& each : graph.terms()) roots.insert(roots.end(), {each.value, each.condition});
  choose_shortcuts(roots);
  count_uses(roots);
  flatten_additions();

  roots = add_terms(split_terms());
  give_constants_slots();
  for (const NodeId id : outputs_) roots.push_back(Real::node(id));
  count_uses(roots);
}

int Dag::length(NodeId id) const {
  const Node& node = nodes_[id];
  const int count = static_cast<int>(node.operands.size());
  return node.primitive == &op::sum ? count : node.primitive == &op::dot ? count / 2 : 0;
}

std::span<const Real> Dag::keep(std::span<const Real> operands) {
  constexpr std::size_t chunk = 4096;
  if (kept_.empty() || kept_.back().size() + operands.size() > kept_.back().capacity()) {
    kept_.emplace_back().reserve(std::max(chunk, operands.size()));
  }
  kept_.back().insert(kept_.back().end(), operands.begin(), operands.end());
  return std::span<const Real>(kept_.back()).last(operands.size());
}

Real Dag::add(const Primitive& primitive, std::span<const Real> operands, Site site) {
  int longest = 0;
  for (const Real x : operands) longest = std::max(longest, rows(x));
  nodes_.push_back({&primitive, keep(operands), site, longest});
  return Real::node(size() - 1);
}

Real Dag::add(const Primitive& primitive, std::initializer_list<Real> operands, Site site) {
  return add(primitive, std::span(operands.begin(), operands.size()), site);
}

// Constants are the only nodes that stand after their readers, and they read nothing.
void Dag::count_uses(std::span<const Real> roots) {
  uses_.assign(size(), 0);
  const auto count = [&](std::span<const Real> operands) {
    for (const Real x : operands) {
      if (!x.is_known()) ++uses_[x.id()];
    }
  };
  count(roots);
  for (NodeId id = size() - 1; id >= 0; --id) {
    if (uses_[id] > 0) count(nodes_[id].operands);
  }
}

double Dag::live_work() const {
  double work = 0;
  for (NodeId id = 0; id < size(); ++id) {
    if (uses_[id] == 0) continue;
    work += static_cast<double>(nodes_[id].operands.size());
    if (nodes_[id].primitive == &op::block)
      work += std::max(graph_->block(id).work, graph_->block(id).most_work);
  }
  return work;
}

// Replaces each shortcut by a sum with one operand, its plain or its quick way. The choice waits until now,
// when it is known whether something else needs the work of the plain way.
void Dag::choose_shortcuts(std::span<const Real> roots) {
  std::vector<NodeId> shortcuts;
  for (NodeId id = 0; id < size(); ++id) {
    if (nodes_[id].primitive == &op::shortcut) shortcuts.push_back(id);
  }
  if (shortcuts.empty()) return;
  const auto take = [&](int way) {
    for (const NodeId id : shortcuts) {
      nodes_[id].primitive = &op::sum;
      nodes_[id].operands = graph_->operands(id).subspan(way, 1);
    }
    count_uses(roots);
    return live_work();
  };
  const double plain_work = take(0);
  if (take(1) >= plain_work) take(0);
}

void Dag::flatten_additions() {
  std::vector<int> depths(size());
  for (NodeId id = 0; id < size(); ++id) {
    if (nodes_[id].primitive != &op::add || graph_->node(id).rows != 0) continue;
    depths[id] = 1;
    for (const Real x : nodes_[id].operands) {
      if (!x.is_known() && uses_[x.id()] == 1) depths[id] = std::max(depths[id], depths[x.id()] + 1);
    }
  }
  for (NodeId id = size() - 1; id >= 0; --id) {
    if (depths[id] >= short_sum && uses_[id] > 0) flatten_chain(id, depths);
  }
}

void Dag::flatten_chain(NodeId id, std::vector<int>& depths) {
  const auto depth = [&](Real x) { return x.is_known() || uses_[x.id()] != 1 ? 0 : depths[x.id()]; };
  std::vector<Real> leaves;
  std::vector<Site> sites;
  Real link = Real::node(id);
  do {
    const Node& node = nodes_[link.id()];
    // A new site far down the chain lies inside the first summand, which must keep the others' shape.
    if (std::find(sites.begin(), sites.end(), node.site) == sites.end()) {
      if (leaves.size() > 2 * sites.size() + 2) break;
      sites.push_back(node.site);
    }
    depths[link.id()] = 0;
    const int deeper = depth(node.operands[1]) > depth(node.operands[0]) ? 1 : 0;
    leaves.push_back(node.operands[1 - deeper]);
    link = node.operands[deeper];
  } while (depth(link) > 0);
  leaves.push_back(link);
  std::reverse(leaves.begin(), leaves.end());

  const auto is_product = [&](Real x) { return is(x, op::multiply) && uses_[x.id()] == 1; };
  const bool products = 2 * std::count_if(leaves.begin(), leaves.end(), is_product) > std::ssize(leaves);
  std::vector<Real> pairs;
  for (const Real leaf : products ? leaves : std::vector<Real>()) {
    pairs.push_back(is_product(leaf) ? nodes_[leaf.id()].operands[0] : Real(1));
    pairs.push_back(is_product(leaf) ? nodes_[leaf.id()].operands[1] : leaf);
  }
  nodes_[id].primitive = products ? &op::dot : &op::sum;
  nodes_[id].operands = keep(products ? pairs : leaves);
}

// Marks long sums and what is linear in one. A short expression stays whole, as its parts share work.
std::vector<bool> Dag::find_long_sums() const {
  std::vector<bool> found(size());
  for (NodeId id = 0; id < size(); ++id) {
    const Node& node = nodes_[id];
    const auto x = node.operands;
    const bool has_long = op::is_linear(*node.primitive, x) && std::any_of(x.begin(), x.end(), [&](Real y) {
                            return !y.is_known() && found[y.id()];
                          });
    found[id] = graph_->node(id).rows == Arrays::holds_total ||
                (node.rows == 0 && uses_[id] == 1 && (length(id) > short_sum || has_long));
  }
  return found;
}

std::vector<Dag::PendingTerm> Dag::split_terms() {
  const std::vector<bool> is_long = find_long_sums();
  std::vector<PendingTerm> terms;
  struct Part {
    Real value, weight;
  };
  std::vector<Part> parts;
  for (const Graph::Term& whole : graph_->terms()) {
    const auto finish = [&](Real value, Real weight, Site site) {
      if (value.is_known()) {
        value = value * weight;
      } else if (!weight.is_literal(1)) {
        value = add(op::multiply, {weight, value}, site);
      }
      if (!whole.condition.is_known()) value = add(op::select, {whole.condition, value, 0}, site);
      if (value.is_known()) {
        known_total_ += value.value();
      } else {
        terms.push_back({value, site});
      }
    };
    for (parts = {{whole.value, 1}}; !parts.empty();) {
      const Part part = parts.back();
      parts.pop_back();
      const bool whole_sum = identical(part.value, whole.value) && is(part.value, op::sum);
      if (part.value.is_known() || !(is_long[part.value.id()] || whole_sum)) {
        finish(part.value, part.weight, whole.site);
        continue;
      }
      const Node node = nodes_[part.value.id()];
      const auto x = node.operands;
      if (node.primitive == &op::array_total) {
        finish(x[0], part.weight, whole.site);
      } else if (node.primitive == &op::dot) {
        for (std::size_t i = 0; i < x.size(); i += 2) {
          const bool known = x[i].is_known() && x[i + 1].is_known();
          finish(known ? x[i] * x[i + 1] : add(op::multiply, x.subspan(i, 2), node.site), part.weight,
                 whole.site);
        }
      } else if (node.primitive == &op::multiply) {
        parts.push_back(x[0].is_known() ? Part{x[1], part.weight * x[0]} : Part{x[0], part.weight * x[1]});
      } else {
        for (std::size_t i = x.size(); i-- > 0;) {
          const bool negated = node.primitive == &op::negate || (node.primitive == &op::subtract && i == 1);
          parts.push_back({x[i], negated ? part.weight * -1 : part.weight});
        }
      }
    }
  }
  return terms;
}

// A requirement joins the one term that computes what it checks, so that checking needs no slot.
std::vector<Real> Dag::add_terms(std::vector<PendingTerm> terms) {
  constexpr int none = -1, many = -2, max_requirements = 16, max_visits = 32;
  std::vector<int> reader(size(), none);
  const auto read_by = [&](Real x, int index) {
    if (!x.is_known()) reader[x.id()] = reader[x.id()] == none || reader[x.id()] == index ? index : many;
  };
  for (int i = 0; i < std::ssize(terms); ++i) read_by(terms[i].value, i);
  for (NodeId id = size() - 1; id >= 0; --id) {
    if (reader[id] == none) continue;
    for (const Real x : nodes_[id].operands) read_by(x, reader[id]);
  }

  std::vector<Real> queue;
  const auto find_term = [&](Real holds) {
    queue = {holds};
    for (std::size_t i = 0; i < queue.size() && i < max_visits; ++i) {
      if (queue[i].is_known() || queue[i].id() < graph_->inputs()) continue;
      if (reader[queue[i].id()] >= 0) return reader[queue[i].id()];
      const auto operands = nodes_[queue[i].id()].operands;
      if (reader[queue[i].id()] == none) queue.insert(queue.end(), operands.begin(), operands.end());
    }
    return none;
  };

  std::vector<std::pair<int, Real>> joined;
  std::vector<int> counts(terms.size());
  std::vector<bool> seen(size());
  // The requirements of one source expression share a code, so that they can share a loop.
  std::map<std::pair<Site, bool>, int> orders;
  const auto with_code = [&](Real holds) {
    if (holds.is_known() || is(holds, checks::print)) return holds;
    const Node node = nodes_[holds.id()];
    const bool is_fault = node.primitive == &checks::fault;
    const int order =
        orders.try_emplace({node.site, is_fault}, static_cast<int>(orders.size())).first->second;
    return add(checks::coded, {is_fault ? node.operands[0] : holds, Real(math::check_code(order, is_fault))},
               node.site);
  };
  for (const Real holds : graph_->requirements()) {
    if (!holds.is_known() && seen[holds.id()]) continue;
    if (!holds.is_known()) seen[holds.id()] = true;
    int index = find_term(holds);
    if (index == none || rows(holds) != rows(terms[index].value) || ++counts[index] > max_requirements) {
      index = static_cast<int>(terms.size());
      terms.push_back({0, holds.is_known() ? 0 : nodes_[holds.id()].site});
    }
    joined.emplace_back(index, with_code(holds));
  }
  std::stable_sort(joined.begin(), joined.end(),
                   [](const auto& a, const auto& b) { return a.first < b.first; });

  std::vector<Real> added, operands;
  auto next = joined.begin();
  for (int i = 0; i < std::ssize(terms); ++i) {
    for (operands = {terms[i].value}; next != joined.end() && next->first == i; ++next)
      operands.push_back(next->second);
    added.push_back(add(term, operands, terms[i].site));
  }
  return added;
}

bool Dag::multiplies_slots(NodeId id) const {
  const auto x = nodes_[id].operands;
  for (std::size_t i = 0; nodes_[id].primitive == &op::dot && i < x.size(); i += 2) {
    if (!x[i].is_known() && !x[i + 1].is_known()) return true;
  }
  return false;
}

bool Dag::reads_only_slots(NodeId id) const {
  const Node& node = nodes_[id];
  return node.primitive == &op::block || node.primitive == &op::gather ||
         (node.rows == 0 && multiplies_slots(id));
}

void Dag::give_constants_slots() {
  Site site = 0;
  const auto as_node = [&](Real x) { return x.is_known() ? add(constant, {x}, site) : x; };
  for (const Real output : graph_->outputs()) outputs_.push_back(as_node(output).id());
  for (NodeId id = 0; id < graph_->size(); ++id) {
    if (uses_[id] == 0 || !reads_only_slots(id)) continue;
    std::vector<Real> operands(nodes_[id].operands.begin(), nodes_[id].operands.end());
    site = nodes_[id].site;
    std::transform(operands.begin(), operands.end(), operands.begin(), as_node);
    nodes_[id].operands = keep(operands);
  }
}

}  // namespace warpfrog::plan
