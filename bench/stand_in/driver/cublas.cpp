// The stand-in is a cuBLAS too, so that its products can enter its graphs.
#include "bench/stand_in/driver/state.hpp"

namespace warpfrog::stand_in {
namespace {

constexpr int invalid_argument = 7;  // CUBLAS_STATUS_INVALID_VALUE

struct Handle {
  Stream* stream = nullptr;
  bool has_workspace = false;
};

// C = alpha op(A) B + beta C, where C has m rows and n columns, and all are stored by columns.
template <class T>
int multiply(const Handle* handle, bool transposes_a, bool transposes_b, long m, long n, long k, T alpha,
             const T* a, long a_stride, const T* b, long b_stride, T beta, T* c, long c_stride) {
  const long a_rows = transposes_a ? k : m, a_columns = transposes_a ? m : k;
  const auto fits = [](const T* matrix, long rows, long columns, long stride) {
    return stride >= rows && is_on_card(matrix, ((columns - 1) * stride + rows) * sizeof(T));
  };
  // Without a workspace the real one would allocate, which a graph cannot record.
  if (transposes_b || !handle->has_workspace || !fits(a, a_rows, a_columns, a_stride) ||
      !fits(b, k, n, b_stride) || !fits(c, m, n, c_stride)) {
    return invalid_argument;
  }
  return enqueue(handle->stream, [=] {
    for (long j = 0; j < n; ++j) {
      for (long i = 0; i < m; ++i) {
        T sum = 0;
        for (long l = 0; l < k; ++l)
          sum += a[transposes_a ? l + i * a_stride : i + l * a_stride] * b[l + j * b_stride];
        T& result = c[i + j * c_stride];
        result = alpha * sum + (beta == 0 ? 0 : beta * result);
      }
    }
    return success;
  });
}

}  // namespace

STAND_IN_EXPORT const char* cublasGetStatusString(int) {
  return "an unsupported value or parameter was passed";
}

STAND_IN_EXPORT int cublasCreate_v2(Handle** handle) {
  *handle = new Handle;
  return success;
}

STAND_IN_EXPORT int cublasDestroy_v2(const Handle* handle) {
  delete handle;
  return success;
}

// As the real one does, this forgets the workspace.
STAND_IN_EXPORT int cublasSetStream_v2(Handle* handle, Stream* stream) {
  *handle = {stream};
  return success;
}

STAND_IN_EXPORT int cublasSetWorkspace_v2(Handle* handle, const void* memory, std::size_t bytes) {
  handle->has_workspace = is_on_card(memory, bytes);
  return handle->has_workspace ? success : invalid_argument;
}

STAND_IN_EXPORT int cublasDgemm_v2(const Handle* handle, int op_a, int op_b, int m, int n, int k,
                                   const double* alpha, const double* a, int lda, const double* b, int ldb,
                                   const double* beta, double* c, int ldc) {
  return multiply(handle, op_a != 0, op_b != 0, m, n, k, *alpha, a, lda, b, ldb, *beta, c, ldc);
}

STAND_IN_EXPORT int cublasSgemm_v2(const Handle* handle, int op_a, int op_b, int m, int n, int k,
                                   const float* alpha, const float* a, int lda, const float* b, int ldb,
                                   const float* beta, float* c, int ldc) {
  return multiply(handle, op_a != 0, op_b != 0, m, n, k, *alpha, a, lda, b, ldb, *beta, c, ldc);
}

}  // namespace warpfrog::stand_in
