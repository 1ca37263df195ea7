#include <mpi.h>

#include "host/backends/mpi/api.hpp"

namespace warpfrog {
namespace {

MPI_Request* native(MpiRequest* request) { return reinterpret_cast<MPI_Request*>(request); }

void start(int* rank, int* size) {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, rank);
  MPI_Comm_size(MPI_COMM_WORLD, size);
}

void finish() { MPI_Finalize(); }

MpiRequest send(int peer, int tag, const void* bytes, int count, bool until_matched) {
  MpiRequest request{};
  (until_matched ? MPI_Issend : MPI_Isend)(bytes, count, MPI_BYTE, peer, tag, MPI_COMM_WORLD,
                                           native(&request));
  return request;
}

MpiRequest receive(int peer, int tag, void* bytes, int count) {
  MpiRequest request{};
  MPI_Irecv(bytes, count, MPI_BYTE, peer, tag, MPI_COMM_WORLD, native(&request));
  return request;
}

bool is_done(MpiRequest* request) {
  int flag = 0;
  MPI_Test(native(request), &flag, MPI_STATUS_IGNORE);
  return flag != 0;
}

constexpr MpiApi api{start, finish, send, receive, is_done};

}  // namespace
}  // namespace warpfrog

const warpfrog::MpiApi* warpfrog_mpi_api() { return &warpfrog::api; }
