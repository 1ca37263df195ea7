// How many emulated devices there are, and how one of them is to fail.
#pragma once

namespace warpfrog::emulated {

// A simulated failure, which strikes once the device has made `launches` launches.
class Fault {
 public:
  enum class Kind { none, lost, launch, memory };
  enum class Call { allocate, copy, launch };

  Fault() = default;
  Fault(Kind kind, int launches) : kind_(kind), launches_(launches) {}

  // Throws the error that a driver would report, if the fault is due at this call.
  void before(Call call);

 private:
  Kind kind_ = Kind::none;
  long launches_ = 0;
};

// Reads WARPFROG_EMULATED_DEVICES, which defaults to 1. Throws UserError if it is invalid.
int count_devices();

// Reads WARPFROG_EMULATED_FAULT. Throws UserError if it is invalid.
Fault fault_of(int ordinal);

}  // namespace warpfrog::emulated
