#pragma once

namespace warpfrog::cli {

// From now on, Ctrl-C or a request to terminate removes half-written files and ends the process at once,
// with the status 128 plus the signal's number. No loop, in a user's program or ours, has to poll for it.
void exit_cleanly_on_signals();

// Does not return if such a signal has come. Ctrl-C also stops a compiler, which is then no failure.
void yield_to_signal();

}  // namespace warpfrog::cli
