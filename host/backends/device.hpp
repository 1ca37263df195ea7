// A place with memory where kernels run: the CPU, or a GPU.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace warpfrog {

class Gpu;
class Graph;

// A compiled graph of outputs.
class OutputKernel {
 public:
  virtual ~OutputKernel() = default;

  // `inputs` is [row][the graph's inputs]. Output `wanted[k]` of row r goes to outputs[k * stride + r], and
  // `failed[r]` is 0, or the `math::failure_byte` of the requirement that failed there. There are
  // `failed.size()` rows.
  virtual void run(const double* inputs, std::span<const int> wanted, double* outputs, std::size_t stride,
                   std::span<std::uint8_t> failed) = 0;

  // As `run`, but `inputs`, `outputs` and `failed` are in the device's memory.
  virtual void run_on_device(const double* inputs, std::span<const int> wanted, double* outputs,
                             std::size_t stride, std::span<std::uint8_t> failed) {
    run(inputs, wanted, outputs, stride, failed);
  }
};

// What a device's arrays have cost since it was opened.
struct Traffic {
  std::atomic<std::size_t> bytes = 0;  // copied between the host and the device, in both directions
  std::atomic<std::size_t> allocations = 0;
};

// A device must outlive its kernels and its arrays. Its failures are std::runtime_error.
class Device : public std::enable_shared_from_this<Device> {
 public:
  virtual ~Device() = default;

  // Null for the CPU, whose memory is the host's.
  virtual Gpu* gpu() { return nullptr; }

  // Sizes must not be 0, and new memory is uninitialised. DeviceArray wraps these, and counts the traffic.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* memory) noexcept = 0;
  virtual void upload(void* to, const void* from, std::size_t bytes) = 0;
  virtual void download(void* to, const void* from, std::size_t bytes) = 0;

  // Downloads a large result of a finished kernel. Another thread may run the next kernel meanwhile.
  virtual void download_beside_kernels(void* to, const void* from, std::size_t bytes) {
    download(to, from, bytes);
  }

  virtual std::unique_ptr<OutputKernel> compile_outputs(const Graph& outputs) = 0;

  Traffic traffic;
};

const std::shared_ptr<Device>& cpu_device();

template <class T>
class DeviceArray {
 public:
  DeviceArray() = default;
  explicit DeviceArray(Device& device, std::size_t size = 0) : memory_(nullptr, {&device}) { at_least(size); }
  DeviceArray(Device& device, std::span<const T> values) : DeviceArray(device, values.size()) {
    upload(values);
  }

  // An address on the device, which the host must not read.
  T* data() const { return memory_.get(); }
  std::size_t size() const { return size_; }
  Device& device() const { return *memory_.get_deleter().device; }

  // Allocates only if the array is too short, and then loses the contents.
  T* at_least(std::size_t size) {
    if (size <= size_) return data();
    memory_.reset();
    size_ = 0;
    memory_.reset(static_cast<T*>(device().allocate(size * sizeof(T))));
    size_ = size;
    ++device().traffic.allocations;
    return data();
  }

  // Replaces the contents, and returns their address.
  T* assign(std::span<const T> values) {
    at_least(values.size());
    upload(values);
    return data();
  }

  void upload(std::span<const T> values, std::size_t first = 0) {
    if (count(values)) device().upload(data() + first, values.data(), values.size_bytes());
  }

  void download(std::span<T> values, std::size_t first = 0) const {
    if (count(values)) device().download(values.data(), data() + first, values.size_bytes());
  }

  void download_beside_kernels(std::span<T> values, std::size_t first = 0) const {
    if (count(values)) device().download_beside_kernels(values.data(), data() + first, values.size_bytes());
  }

  std::vector<T> to_host(std::size_t size) const {
    std::vector<T> values(size);
    download(values);
    return values;
  }

  std::vector<T> to_host() const { return to_host(size_); }

 private:
  struct Release {
    Device* device;
    void operator()(T* memory) const { device->release(memory); }
  };

  // Adds a copy's bytes to the traffic. Returns false if there is nothing to copy.
  bool count(std::span<const T> values) const {
    if (!values.empty()) device().traffic.bytes += values.size_bytes();
    return !values.empty();
  }

  std::unique_ptr<T, Release> memory_{nullptr, Release{nullptr}};
  std::size_t size_ = 0;
};

// Lays several arrays out in one allocation. `lay_out(place)` calls `place(pointer, count)` for each, which
// points it into `block`. An empty array gets a null pointer.
template <class LayOut>
void share_block(DeviceArray<std::byte>& block, LayOut lay_out) {
  // A GPU reads whole lines of 128 bytes.
  const auto padded = [](std::size_t bytes) { return (bytes + 127) / 128 * 128; };
  std::size_t size = 0;
  lay_out([&]<class T>(T*&, std::size_t count) { size += padded(count * sizeof(T)); });
  std::byte* next = block.at_least(size);
  lay_out([&]<class T>(T*& array, std::size_t count) {
    array = count > 0 ? reinterpret_cast<T*>(next) : nullptr;
    next += padded(count * sizeof(T));
  });
}

// These two copy `count` items to or from an array that `share_block` placed in `block`.
template <class T>
void upload_to(DeviceArray<std::byte>& block, const T* placed, const T* values, std::size_t count) {
  block.upload(std::as_bytes(std::span(values, count)),
               reinterpret_cast<const std::byte*>(placed) - block.data());
}

template <class T>
void download_from(const DeviceArray<std::byte>& block, const T* placed, T* values, std::size_t count) {
  block.download(std::as_writable_bytes(std::span(values, count)),
                 reinterpret_cast<const std::byte*>(placed) - block.data());
}

}  // namespace warpfrog
