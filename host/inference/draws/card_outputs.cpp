// The members of Outputs that work on draws which are still on a GPU.
#include <algorithm>
#include <mutex>

#include "host/backends/cuda/card_shares.hpp"
#include "host/inference/chains/kept_draws.hpp"
#include "host/inference/draws/outputs.hpp"
#include "host/support/huge_pages.hpp"
#include "host/support/stop.hpp"

namespace warpfrog {

// The computed columns, which come to the host when they are first read. A run that must go on never reads
// them.
class Outputs::CardValues final : public DrawSource {
 public:
  CardValues(std::shared_ptr<const DeviceArray<double>> on_card, const DrawBox& box)
      : device_(on_card->device().shared_from_this()), on_card_(std::move(on_card)), box_(box) {}

  const DrawTable& on_host() const {
    std::call_once(downloaded_, [&] {
      std::vector<double> values;
      reserve_in_huge_pages(values, box_.size());
      values.resize(box_.size());
      on_card_->download_beside_kernels(values);
      on_host_ = {std::move(values), box_.chains.count, box_.draws.count};
      on_card_.reset();
      device_.reset();
    });
    return on_host_;
  }

  void read(const DrawBox& box, double* out, const DrawStrides& strides) const override {
    on_host().part(box).read(out, strides);
  }

  std::optional<DrawsView> view(const DrawBox& box) const override { return on_host().part(box).view(); }

 private:
  // A run that fails drops its back end before its result, which holds these values.
  mutable std::shared_ptr<Device> device_;
  mutable std::shared_ptr<const DeviceArray<double>> on_card_;
  DrawBox box_;
  mutable std::once_flag downloaded_;
  mutable DrawTable on_host_;
};

std::optional<DrawTable> Outputs::compute_on_card(const DrawsOnCard& draws,
                                                  const DrawStorage& storage) const {
  latest_on_card_.reset();
  incidents_ = DrawIncidents(model_);
  Device& device = draws.tasks.device();
  const DrawLayout& layout = draws.rows.layout;
  const DrawBox all{{0, computed_.size()}, {0, layout.chains}, {0, draws.draws}};
  const Card& card = device.gpu()->card();
  const std::size_t room = bytes_of(CardShare::output_values, card) / sizeof(double);
  if ((!kernel_ && all.size() > 0) || all.size() > std::min(room, storage.most_held)) return {};
  if (!card_values_) card_values_ = std::make_shared<DeviceArray<double>>(device);
  // A run that goes on comes back with more draws.
  if (all.size() > card_values_->size()) card_values_->at_least(std::min(room, 2 * all.size()));

  const std::size_t width = model_.dimension() + random_inputs;
  const std::size_t input_room = bytes_of(CardShare::output_inputs, card) / sizeof(double);
  const std::size_t chunk = std::min(all.rows(), std::min(input_room, most_card_inputs) / width + 1);
  FillOutputInputs fill{draws.rows.positions,
                        draws.rows.integers,
                        static_cast<i64>(layout.chains),
                        static_cast<i64>(draws.draws),
                        static_cast<int>(layout.dimension),
                        static_cast<int>(layout.integers),
                        seed_};
  std::vector<std::uint8_t> failed(all.size() > 0 ? all.rows() : 0);
  std::uint8_t* failed_on_card = nullptr;
  share_block(card_inputs_, [&](auto place) {
    place(fill.inputs, failed.empty() ? 0 : chunk * width);
    place(failed_on_card, failed.size());
  });
  for (std::size_t first = 0; first < failed.size(); first += chunk) {
    throw_if_stopped();
    const std::size_t rows = std::min(chunk, failed.size() - first);
    fill.first = static_cast<i64>(first);
    draws.tasks.run(fill, rows, width);
    kernel_->run_on_device(fill.inputs, wanted_outputs(), card_values_->data() + first, all.rows(),
                           {failed_on_card + first, rows});
  }
  download_from(card_inputs_, failed_on_card, failed.data(), failed.size());
  if (std::ranges::any_of(failed, std::identity())) return {};
  latest_on_card_ = std::make_shared<CardValues>(card_values_, all);
  return DrawTable(latest_on_card_, all);
}

void Outputs::for_each_block_on_card(const DrawsOnCard& draws, std::size_t walkers,
                                     const VisitBlock& visit) const {
  const DrawsView computed = DrawsView::dense(card_values_->data(), computed_.size(),
                                              draws.rows.layout.chains, draws.draws, Memory::device);
  std::size_t first = 0;
  for (const Run& run : runs_) {
    throw_if_stopped();
    const DrawsView all = run.is_computed ? computed : draws.positions();
    visit(first, all.slice(run.columns.first, run.columns.count).in_ensembles_of(walkers));
    first += run.columns.count;
  }
}

void Outputs::leave_card() const {
  if (latest_on_card_) latest_on_card_->on_host();
}

}  // namespace warpfrog
