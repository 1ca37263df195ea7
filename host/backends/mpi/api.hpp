// All that warpfrog asks of MPI. A plugin provides it, so that the program itself starts without MPI.
#pragma once

namespace warpfrog {

// Room for an MPI_Request.
struct MpiRequest {
  void* handle;
};

// Ranks are those of MPI_COMM_WORLD. MPI itself ends the job if a call fails.
struct MpiApi {
  void (*start)(int* rank, int* size);
  void (*finish)();
  // With `until_matched`, the request is done only once the peer has begun to receive.
  MpiRequest (*send)(int peer, int tag, const void* bytes, int count, bool until_matched);
  MpiRequest (*receive)(int peer, int tag, void* bytes, int count);
  bool (*is_done)(MpiRequest* request);
};

}  // namespace warpfrog

extern "C" __attribute__((visibility("default"))) const warpfrog::MpiApi* warpfrog_mpi_api();
