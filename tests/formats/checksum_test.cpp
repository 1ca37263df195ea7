#include <numeric>

#include "host/formats/netcdf/hdf5.hpp"
#include "tests/formats/scratch.hpp"

namespace warpfrog {
namespace {

class Checksums : public WithFiles {
 protected:
  std::string bytes_of_file_with(hsize_t count) {
    Numbers numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    const std::filesystem::path path = file("whole.nc", "");
    hdf5::Handle whole = hdf5::create_file(path);
    hdf5::set_attribute(whole, "text", "in the heap");
    hdf5::write_all(hdf5::create_dataset(whole, "x", H5T_NATIVE_DOUBLE, {&count, 1}), H5T_NATIVE_DOUBLE,
                    numbers.data());
    whole.close();
    return read_bytes(path);
  }

  // Each copy has a name of its own, so that it cannot pass for an earlier one.
  bool opens(const std::string& bytes) {
    try {
      hdf5::open_file(file(std::to_string(++copies_) + ".nc", bytes));
      return true;
    } catch (const std::runtime_error&) {
      return false;
    }
  }

  bool opens_with_a_flip(std::string bytes, std::size_t at) {
    bytes[at] = static_cast<char>(bytes[at] ^ 1);
    return opens(bytes);
  }

 private:
  int copies_ = 0;
};

TEST_F(Checksums, ShowOneWrongBitAnywhere) {
  const std::string bytes = bytes_of_file_with(10);
  EXPECT_TRUE(opens(bytes));
  for (std::size_t at = 0; at < bytes.size(); at += 7) EXPECT_FALSE(opens_with_a_flip(bytes, at)) << at;
}

TEST_F(Checksums, CoverEachPartOfAFileThatThreadsShare) {
  const std::string bytes = bytes_of_file_with(1'100'000);
  EXPECT_TRUE(opens(bytes));
  for (const std::size_t at : {(4UL << 20) - 1, 4UL << 20, bytes.size() - 17})
    EXPECT_FALSE(opens_with_a_flip(bytes, at)) << at;
}

TEST_F(Checksums, AreNotWrittenWhileAMemberIsOpen) {
  hdf5::Handle whole = hdf5::create_file(file("open.nc", ""));
  const hdf5::Handle group = hdf5::create_group(whole, "group");
  EXPECT_THROW(whole.close(), std::logic_error);
}

}  // namespace
}  // namespace warpfrog
