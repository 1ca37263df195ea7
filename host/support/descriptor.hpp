#pragma once

#include <string>
#include <string_view>

namespace warpfrog {

// An open file, or none if the number is negative. It is closed when this object goes.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int number() const { return number_; }

  // Reads up to `most` bytes from the start of the file, or fewer if reading fails.
  std::string read(std::size_t most) const;

 private:
  int number_;
};

// A file that lies in no folder and on no disk.
class MemoryFile : public Descriptor {
 public:
  explicit MemoryFile(std::string_view contents = {});
};

}  // namespace warpfrog
