// The driver's calls that describe the cards and open them.
#include <array>
#include <cstdio>
#include <cstdlib>
#include <map>

#include "bench/stand_in/driver/state.hpp"

namespace warpfrog::stand_in {
namespace {

// So that a caller which takes an ordinal for a device's handle fails.
constexpr int first_handle = 10;
std::array<char, 64> contexts;

std::string_view text_in(const char* variable) {
  const char* text = std::getenv(variable);
  return text ? text : "";
}

int number_in(const char* variable, int otherwise) {
  const char* text = std::getenv(variable);
  return text ? std::atoi(text) : otherwise;
}

int count_cards() { return number_in("STAND_IN_CARDS", 1); }

}  // namespace

int architecture() { return number_in("STAND_IN_ARCHITECTURE", 90); }
int driver_version() { return number_in("STAND_IN_DRIVER", 13000); }
bool has_fault(std::string_view name) { return text_in("STAND_IN_FAULT") == name; }
bool emulates_all_kernels() { return text_in("STAND_IN_KERNELS") == "emulated"; }

STAND_IN_EXPORT int cuGetErrorString(int result, const char** text) {
  static const std::map<int, const char*> texts = {
      {invalid_value, "invalid argument"},
      {out_of_memory, "out of memory"},
      {no_device, "no CUDA-capable device is detected"},
      {invalid_device, "invalid device ordinal"},
      {invalid_image, "device kernel image is invalid"},
      {invalid_context, "invalid device context"},
      {no_binary_for_gpu, "no kernel image is available for execution on the device"},
      {unsupported_ptx_version, "the provided PTX was compiled with an unsupported toolchain"},
      {not_found, "named symbol not found"},
      {launch_failed, "unspecified launch failure"},
      {system_driver_mismatch, "system has unsupported display driver / cuda driver combination"}};
  *text = texts.contains(result) ? texts.at(result) : nullptr;
  return *text ? success : invalid_value;
}

STAND_IN_EXPORT int cuInit(unsigned) {
  if (has_fault("start")) return system_driver_mismatch;
  return count_cards() > 0 ? success : no_device;
}

STAND_IN_EXPORT int cuDriverGetVersion(int* version) {
  *version = driver_version();
  return success;
}

STAND_IN_EXPORT int cuDeviceGetCount(int* count) {
  *count = count_cards();
  return success;
}

STAND_IN_EXPORT int cuDeviceGet(int* device, int ordinal) {
  *device = first_handle + ordinal;
  return ordinal >= 0 && ordinal < count_cards() ? success : invalid_device;
}

STAND_IN_EXPORT int cuDeviceGetName(char* name, int length, int) {
  std::snprintf(name, length, "Stand-in H100");
  return success;
}

STAND_IN_EXPORT int cuDeviceGetUuid_v2(std::array<unsigned char, 16>* uuid, int device) {
  *uuid = {0xab};
  uuid->back() = static_cast<unsigned char>(number_in("STAND_IN_FIRST_UUID", 0) + device - first_handle);
  return success;
}

STAND_IN_EXPORT int cuDeviceTotalMem_v2(std::size_t* bytes, int) {
  *bytes = card_bytes;
  return success;
}

STAND_IN_EXPORT int cuDeviceGetAttribute(int* value, int attribute, int device) {
  const std::map<int, int> values = {{13, 1'980'000},            // the clock, in kHz
                                     {16, 132},                  // multiprocessors
                                     {36, 2'619'000},            // the memory's clock
                                     {37, 5120},                 // and the bits of its bus
                                     {38, 50 << 20},             // the L2 cache
                                     {39, 2048},                 // threads on a multiprocessor
                                     {75, architecture() / 10},  // the compute capability
                                     {76, architecture() % 10},
                                     {81, 228 << 10},  // shared memory of a multiprocessor
                                     {87, 2},          // floats are so much faster than doubles
                                     {97, most_shared_bytes}};
  if (device < first_handle) return invalid_device;
  if (!values.contains(attribute)) return invalid_value;
  *value = values.at(attribute);
  return success;
}

STAND_IN_EXPORT int cuDevicePrimaryCtxRetain(char** context, int device) {
  *context = &contexts.at(device - first_handle);
  return success;
}

STAND_IN_EXPORT int cuCtxSetCurrent(const char* context) {
  current_card = context ? static_cast<int>(context - contexts.data()) : -1;
  return success;
}

}  // namespace warpfrog::stand_in
