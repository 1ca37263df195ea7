#include "host/support/locked_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace warpfrog {
namespace {

template <class Result>
Result checked(Result result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

}  // namespace

std::optional<LockedFile> LockedFile::open(const std::filesystem::path& path,
                                           std::filesystem::perms permissions) {
  while (true) {
    LockedFile file(checked(
        ::open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, static_cast<mode_t>(permissions))));
    // Only EWOULDBLOCK means that the lock is held. Cluster file systems without locks give other errors.
    if (flock(file.descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return std::nullopt;
    // The last holder may have removed or replaced the file meanwhile, and then the loop tries again.
    struct stat opened {};
    struct stat named {};
    checked(fstat(file.descriptor_, &opened));
    if (lstat(path.c_str(), &named) == 0 && named.st_ino == opened.st_ino) return file;
  }
}

LockedFile::~LockedFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::uint64_t LockedFile::write(std::uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written =
        checked(pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset)));
    bytes.remove_prefix(written);
    offset += written;
  }
  return offset;
}

void LockedFile::truncate(std::uint64_t size) const {
  checked(ftruncate(descriptor_, static_cast<off_t>(size)));
}

void LockedFile::sync() const { checked(fdatasync(descriptor_)); }

}  // namespace warpfrog
