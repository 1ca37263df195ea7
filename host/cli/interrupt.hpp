// Handles signals, and the terminal's progress line, which a signal must erase.
#pragma once

#include <optional>
#include <stop_token>
#include <string>

namespace warpfrog::cli {

// Replaces the present line of standard error, if that is a terminal.
void show_progress(const std::string& line);

// From now on, Ctrl-C or SIGTERM requests this stop. A thread then removes half-written files and ends the
// process with the status 128 plus the signal's number, so not every loop has to poll for the stop.
std::stop_token stop_on_signals();

// How long the signal thread waits for the command: not at all, for a second, or until Ctrl-C comes again.
enum class Patience { none, brief, full };
void set_patience(Patience patience);

// Returns the exit status for Ctrl-C or SIGTERM, or nothing if neither has come.
std::optional<int> status_of_signal();

// Ends the process without running destructors, which after a signal would race with the signal thread.
[[noreturn]] void exit_at_once(int status);

}  // namespace warpfrog::cli
