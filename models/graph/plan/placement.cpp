#include "models/graph/plan/placement.hpp"

#include <algorithm>
#include <bit>
#include <set>
#include <unordered_map>

#include "models/graph/hash.hpp"
#include "models/graph/operations.hpp"

namespace warpfrog::plan {
namespace {

constexpr std::size_t longest_step = 48;

// A family is the nodes that one source expression made in the same way. They are placed alike, so that a row
// that happens not to share a node still has the same shape as the others.
struct Family {
  Place place = Place::in_cone;
  int shortest = 1 << 30, longest = 0;
};

class Placer {
 public:
  Placer(const Dag& dag, int max_cone)
      : dag_(dag), max_cone_(max_cone), family_of_(dag.size()), owners_(dag.size()), sizes_(dag.size()) {}

  std::vector<Place> run() {
    find_families();
    place_fixed();
    std::vector<NodeId> live;
    for_live([&](NodeId id) { live.push_back(id); });
    std::ranges::reverse(live);
    place_shared(live);
    cap_cones();
    place_shared(live);
    std::vector<Place> places(dag_.size());
    for_live([&](NodeId id) { places[id] = place(id); });
    for (NodeId id = 0; id < dag_.size(); ++id) {
      if (dag_[id].primitive == &term) places[id] = Place::slot;
    }
    return places;
  }

 private:
  bool is_live(NodeId id) const { return dag_.uses(id) > 0 && dag_[id].rows == 0; }

  template <class Body>
  void for_live(Body body) const {
    for (NodeId id = 0; id < dag_.size(); ++id) {
      if (is_live(id)) body(id);
    }
  }

  Place& place(NodeId id) { return families_[family_of_[id]].place; }

  // Gives a slot to the node's family, and returns whether it had none before.
  bool give_slot(NodeId id) {
    if (place(id) != Place::in_cone) return false;
    place(id) = Place::slot;
    return true;
  }

  void give_operands_slots(NodeId id) {
    for (const Real x : dag_[id].operands) {
      if (!x.is_known() && dag_.rows(x) == 0) give_slot(x.id());
    }
  }

  std::uint64_t origin(NodeId id) const {
    return mix_hash(std::bit_cast<std::uint64_t>(dag_[id].primitive), dag_[id].site);
  }

  void find_families() {
    std::unordered_map<std::uint64_t, int> known;
    for_live([&](NodeId id) {
      std::uint64_t key = origin(id);
      if (dag_.length(id) == 0 && dag_[id].operands.size() <= max_arity) {
        for (const Real x : dag_[id].operands) key = mix_hash(key, x.is_known() ? 0 : origin(x.id()));
      }
      family_of_[id] = known.try_emplace(key, static_cast<int>(known.size())).first->second;
      families_.resize(known.size());
      Family& family = families_[family_of_[id]];
      family.shortest = std::min(family.shortest, dag_.length(id));
      family.longest = std::max(family.longest, dag_.length(id));
    });
  }

  void place_fixed() {
    for (Family& family : families_) {
      const int limit = family.shortest == family.longest ? max_unrolled_sum : short_sum;
      if (family.longest > limit) family.place = Place::reduction;
    }
    for_live([&](NodeId id) {
      const Primitive* primitive = dag_[id].primitive;
      if (primitive == &operations::input || primitive == &operations::block_result || primitive == &term)
        give_slot(id);
      if (primitive == &operations::block) give_slot(id);
      if (primitive == &operations::block || place(id) == Place::reduction) give_operands_slots(id);
    });
    for (const NodeId id : dag_.outputs()) give_slot(id);
    for (NodeId id = 0; id < dag_.size(); ++id) {
      if (dag_.uses(id) > 0 && dag_[id].rows > 0) give_operands_slots(id);
    }
  }

  // Gives a slot to each of `nodes` that two cones read, and returns those. `nodes` must be descending.
  std::vector<NodeId> place_shared(std::span<const NodeId> nodes) {
    constexpr NodeId none = -1, many = -2;
    std::vector<NodeId> placed;
    for (std::size_t before = 1; before != placed.size();) {
      before = placed.size();
      for (const NodeId id : nodes) owners_[id] = none;
      for (const NodeId id : nodes) {
        if (owners_[id] == many && give_slot(id)) placed.push_back(id);
        const NodeId cone = place(id) == Place::in_cone && owners_[id] != none ? owners_[id] : id;
        for (const Real x : dag_[id].operands) {
          if (!x.is_known())
            owners_[x.id()] = owners_[x.id()] == none || owners_[x.id()] == cone ? cone : many;
        }
      }
    }
    return placed;
  }

  float share(Real x) {
    return x.is_known() || place(x.id()) != Place::in_cone
               ? 0
               : sizes_[x.id()] / static_cast<float>(dag_.uses(x.id()));
  }

  // Updates the size of the node's cone, and returns the part of it that the operands contribute.
  float measure(NodeId id) {
    float below = 0;
    for (const Real x : dag_[id].operands) below += share(x);
    sizes_[id] = below + static_cast<float>(std::max(1, dag_.length(id)));
    return below;
  }

  // Returns the operand with the largest share of the cone, or a known number if none is in the cone.
  Real heaviest_operand(NodeId id) {
    const auto operands = dag_[id].operands;
    const Real heaviest =
        operands.empty() ? 0 : *std::ranges::max_element(operands, {}, [&](Real x) { return share(x); });
    return share(heaviest) > 0 ? heaviest : 0;
  }

  // Follows the heaviest operands down. If they repeat as a recurrence, returns the nodes of one step.
  std::vector<NodeId> find_step(NodeId id) {
    std::vector<NodeId> step;
    for (Real x = heaviest_operand(id); !x.is_known() && step.size() < longest_step;
         x = heaviest_operand(x.id())) {
      if (!step.empty() && family_of_[x.id()] == family_of_[step[0]]) return step;
      step.push_back(x.id());
    }
    return {};
  }

  // Returns the last nodes of the node's cone, in descending order.
  std::vector<NodeId> top_of_cone(NodeId id) {
    std::vector<NodeId> top;
    for (std::set<NodeId> open{id}; !open.empty() && std::ssize(top) < 4 * max_cone_;) {
      top.push_back(open.extract(std::prev(open.end())).value());
      for (const Real x : dag_[top.back()].operands) {
        if (share(x) > 0) open.insert(x.id());
      }
    }
    return top;
  }

  // Cuts a recurrence at the node of `step` that needs the fewest slots for the values that cross the cut.
  void cut_recurrence(NodeId id, const std::vector<NodeId>& step) {
    const std::vector<NodeId> top = top_of_cone(id);
    const auto slots_after = [&](NodeId cut) {
      give_slot(cut);
      std::vector<NodeId> placed = place_shared(top);
      const auto slots =
          std::ranges::count_if(top, [&](NodeId each) { return place(each) != Place::in_cone; });
      placed.push_back(cut);
      for (const NodeId each : placed) place(each) = Place::in_cone;
      return slots;
    };
    std::vector<std::ptrdiff_t> slots(step.size());
    std::ranges::transform(step, slots.begin(), slots_after);
    give_slot(step[std::ranges::min_element(slots) - slots.begin()]);
    place_shared(top);
    for (NodeId each = top.back(); each < id; ++each) {
      if (is_live(each)) measure(each);
    }
  }

  // A recurrence whose steps are each used once is one huge cone. Cutting a family cuts it at every step.
  void cap_cones() {
    for_live([&](NodeId id) {
      while (place(id) != Place::reduction && measure(id) > static_cast<float>(max_cone_)) {
        const std::vector<NodeId> step = find_step(id);
        step.empty() ? void(give_slot(heaviest_operand(id).id())) : cut_recurrence(id, step);
      }
    });
  }

  const Dag& dag_;
  int max_cone_;
  std::vector<int> family_of_;
  std::vector<Family> families_;
  // For each node: the cone that reads it, and the size of its own cone, which its readers share.
  std::vector<NodeId> owners_;
  std::vector<float> sizes_;
};

}  // namespace

std::vector<Place> place_nodes(const Dag& dag, int max_cone) { return Placer(dag, max_cone).run(); }

}  // namespace warpfrog::plan
