// Values as bytes, and back, for checkpoints and for messages between ranks. Plain data is copied as it lies
// in memory. Any other type has a function `describe(archive, value)`, which passes its members to the
// archive, so that one description serves both ways. See docs/checkpoints.md for the layout.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <map>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "host/support/error.hpp"

namespace warpfrog {

static_assert(std::endian::native == std::endian::little && sizeof(std::size_t) == 8);

// Throws UserError if stored bytes fail a check. The code that reads the file adds its name to the message.
inline void require_intact(bool holds, const char* what) {
  if (!holds) throw UserError(std::string("it is damaged: ") + what);
}

template <class Value, class Archive>
concept Described = requires(Archive& archive, Value& value) {
  describe(archive, value);
};

// The bytes to skip after `offset`, so that an array is aligned and can be used where it lies.
inline std::size_t padding_after(std::size_t offset) { return -offset % alignof(double); }

class ByteWriter {
 public:
  template <class... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }

  // The reader must know the count. Without `items`, the array holds zeros.
  template <class Item>
  void array(const Item* items, std::size_t count) {
    bytes_.append(padding_after(bytes_.size()), '\0');
    items ? bytes_.append(reinterpret_cast<const char*>(items), count * sizeof(Item))
          : bytes_.append(count * sizeof(Item), '\0');
  }

  std::string take() && { return std::move(bytes_); }

 private:
  template <class Value>
  void put(const Value& value) {
    if constexpr (!Described<Value, ByteWriter>) {
      static_assert(std::is_trivially_copyable_v<Value>);
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      describe(*this, const_cast<Value&>(value));
    }
  }

  void put(const std::string& text) {
    put(text.size());
    bytes_ += text;
  }

  template <class Item>
  void put(const std::vector<Item>& items) {
    put(items.size());
    if constexpr (std::is_trivially_copyable_v<Item>) {
      bytes_.append(reinterpret_cast<const char*>(items.data()), items.size() * sizeof(Item));
    } else {
      for (const Item& item : items) put(item);
    }
  }

  template <class Value, class Order>
  void put(const std::map<std::string, Value, Order>& entries) {
    put(entries.size());
    for (const auto& entry : entries) (*this)(entry.first, entry.second);
  }

  std::string bytes_;
};

// Throws UserError where the bytes run out.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : size_(bytes.size()), rest_(bytes) {}

  template <class... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }

  template <class Value>
  Value read() {
    Value value{};
    get(value);
    return value;
  }

  // Returns an array that `ByteWriter::array` wrote, in place and without a copy.
  template <class Item>
  const Item* array(std::size_t count) {
    const std::size_t padding = padding_after(size_ - rest_.size()), size = count * sizeof(Item);
    require_intact(padding + size <= rest_.size(), "a record ends too soon");
    const char* first = rest_.data() + padding;
    rest_.remove_prefix(padding + size);
    return reinterpret_cast<const Item*>(first);
  }

  bool is_at_end() const { return rest_.empty(); }

 private:
  void copy_to(void* target, std::size_t size) {
    require_intact(size <= rest_.size(), "a record ends too soon");
    if (size > 0) std::memcpy(target, rest_.data(), size);
    rest_.remove_prefix(size);
  }

  std::size_t get_count(std::size_t least_item_size) {
    std::size_t count = 0;
    get(count);
    require_intact(count <= rest_.size() / least_item_size, "a list is longer than its record");
    return count;
  }

  template <class Value>
  void get(Value& value) {
    if constexpr (!Described<Value, ByteReader>) {
      static_assert(std::is_trivially_copyable_v<Value>);
      copy_to(&value, sizeof value);
    } else {
      describe(*this, value);
    }
  }

  void get(bool& flag) {
    std::uint8_t byte = 0;
    get(byte);
    flag = byte != 0;
  }

  void get(std::string& text) {
    text.resize(get_count(1));
    copy_to(text.data(), text.size());
  }

  template <class Item>
  void get(std::vector<Item>& items) {
    if constexpr (std::is_trivially_copyable_v<Item>) {
      items.resize(get_count(sizeof(Item)));
      copy_to(items.data(), items.size() * sizeof(Item));
    } else {
      items.resize(get_count(sizeof(std::size_t)));
      for (Item& item : items) get(item);
    }
  }

  template <class Value, class Order>
  void get(std::map<std::string, Value, Order>& entries) {
    for (std::size_t count = get_count(sizeof(std::size_t)); count > 0; --count) {
      std::string name;
      get(name);
      get(entries[name]);
    }
  }

  std::size_t size_;
  std::string_view rest_;
};

template <class... Values>
std::string to_bytes(const Values&... values) {
  ByteWriter writer;
  writer(values...);
  return std::move(writer).take();
}

template <class... Values>
void from_bytes(std::string_view bytes, Values&... values) {
  ByteReader reader(bytes);
  reader(values...);
  require_intact(reader.is_at_end(), "a record is too long");
}

}  // namespace warpfrog
