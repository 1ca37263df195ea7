#include "host/backends/emulated/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <new>

namespace warpfrog::emulated {
namespace {

size_t page_bytes() { return sysconf(_SC_PAGESIZE); }

}  // namespace

GuardedMemory::GuardedMemory(size_t bytes)
    : bytes_(bytes), open_bytes_((bytes + page_bytes() - 1) / page_bytes() * page_bytes()) {
  void* pages = mmap(nullptr, open_bytes_ + page_bytes(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  pages_ = static_cast<std::byte*>(pages);
  set_open(true);
  poison();
}

GuardedMemory::~GuardedMemory() { munmap(pages_, open_bytes_ + page_bytes()); }

void GuardedMemory::poison() { std::memset(pages_, 0xff, open_bytes_); }

void GuardedMemory::set_open(bool open) const {
  mprotect(pages_, open_bytes_, open ? PROT_READ | PROT_WRITE : PROT_NONE);
}

}  // namespace warpfrog::emulated
