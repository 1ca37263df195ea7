#include "models/graph/plan/placement.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "models/graph/hash.hpp"
#include "models/graph/operations.hpp"

namespace warpfrog::plan {
namespace {

// Nodes that one source expression made in the same way are placed alike, so that the one row that happens
// not to share a node keeps the shape of the rest.
struct Family {
  Place place = Place::in_cone;
  int shortest = 1 << 30, longest = 0;
};

class Placer {
 public:
  Placer(const Dag& dag, int max_cone) : dag_(dag), max_cone_(max_cone), family_of_(dag.size()) {}

  std::vector<Place> run() {
    find_families();
    place_fixed();
    while (place_shared()) {
    }
    cap_cones();
    while (place_shared()) {
    }
    std::vector<Place> places(dag_.size());
    for_live([&](NodeId id) { places[id] = place(id); });
    for (NodeId id = 0; id < dag_.size(); ++id) {
      if (dag_[id].primitive == &term) places[id] = Place::slot;
    }
    return places;
  }

 private:
  template <class Body>
  void for_live(Body body) const {
    for (NodeId id = 0; id < dag_.size(); ++id) {
      if (dag_.uses(id) > 0 && dag_[id].rows == 0) body(id);
    }
  }

  Place& place(NodeId id) { return families_[family_of_[id]].place; }

  // Whether it had none before.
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

  // Gives a slot to whatever two cones read. Returns whether that changed anything.
  bool place_shared() {
    constexpr NodeId none = -1, many = -2;
    std::vector<NodeId> owner(dag_.size(), none);
    bool changed = false;
    for (NodeId id = dag_.size() - 1; id >= 0; --id) {
      if (dag_.uses(id) == 0 || dag_[id].rows > 0) continue;
      if (owner[id] == many && give_slot(id)) changed = true;
      const NodeId cone = place(id) == Place::in_cone ? owner[id] : id;
      for (const Real x : dag_[id].operands) {
        if (!x.is_known()) owner[x.id()] = owner[x.id()] == none || owner[x.id()] == cone ? cone : many;
      }
    }
    return changed;
  }

  // A recurrence whose steps are each used once is one huge cone. Cutting a family cuts it at every step.
  void cap_cones() {
    std::vector<float> sizes(dag_.size());
    const auto share = [&](Real x) {
      return x.is_known() || place(x.id()) != Place::in_cone
                 ? 0
                 : sizes[x.id()] / static_cast<float>(dag_.uses(x.id()));
    };
    for_live([&](NodeId id) {
      const auto operands = dag_[id].operands;
      while (place(id) != Place::reduction) {
        float below = 0;
        for (const Real x : operands) below += share(x);
        sizes[id] = below + static_cast<float>(std::max(1, dag_.length(id)));
        if (below <= static_cast<float>(max_cone_)) return;
        give_slot(std::max_element(operands.begin(), operands.end(), [&](Real a, Real b) {
                    return share(a) < share(b);
                  })->id());
      }
    });
  }

  const Dag& dag_;
  int max_cone_;
  std::vector<int> family_of_;
  std::vector<Family> families_;
};

}  // namespace

std::vector<Place> place_nodes(const Dag& dag, int max_cone) { return Placer(dag, max_cone).run(); }

}  // namespace warpfrog::plan
