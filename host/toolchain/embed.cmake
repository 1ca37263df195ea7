# Writes OUTPUT, a source file that holds every header under ROOT/kernels.
file(GLOB_RECURSE names RELATIVE "${ROOT}" "${ROOT}/kernels/*.hpp")
set(entries "")
foreach(name IN LISTS names)
  file(READ "${ROOT}/${name}" text)
  string(APPEND entries "{\"${name}\"sv, R\"end_of_header(${text})end_of_header\"sv},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"host/toolchain/headers.hpp\"
using namespace std::literals;
std::span<const warpfrog::Header> warpfrog::embedded_headers() {
static constexpr Header headers[] = {
${entries}};
return headers;
}
")
