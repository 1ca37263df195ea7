#include "host/services/request.hpp"

#include <gtest/gtest.h>
#include <tbb/task_arena.h>

#include "host/formats/fit/settings.hpp"
#include "host/support/error.hpp"

namespace warpfrog {
namespace {

TEST(OptionText, IsSpeltByEachFrontEndAndLeavesOtherTextAlone) {
  const std::string message = "'--thin' " + option_name("max_depth") + ", " + option_with("only", "a --b");
  EXPECT_EQ(spelt(message), "'--thin' --max-depth, --only a --b");
  const auto bracketed = [](const std::string& id, const std::string& value) {
    return id + '(' + value + ')';
  };
  EXPECT_EQ(spelt(message, bracketed), "'--thin' max_depth(), only(a --b)");
}

TEST(Request, OfEveryCommandRunsWithinItsThreads) {
  for (const std::string& command : command_names()) {
    Request request(command);
    for (const Option& option : request.options) {
      if (option.use == Option::Use::positional || option.use == Option::Use::required)
        request.set(option.id, {"absent"});
    }
    request.set("threads", {3.0});
    request.work = [](const Listener&) {
      return Outcome{std::to_string(tbb::this_task_arena::max_concurrency())};
    };
    // A run of chains makes its own arena.
    if (!request.fit_to_write) {
      EXPECT_EQ(request.run({}).json, "3") << command;
    }
  }
}

// So an entry in the table is all that a new option needs to be stored and resumed.
TEST(SamplingOptions, AreStoredAndReadBack) {
  const std::string defaults = settings_json({});
  SampleOptions unused;
  for (const Option& option : sampling_options(unused)) {
    if (option.use == Option::Use::unstored) continue;
    SampleOptions options;
    Request request;
    request.add(sampling_options(options));
    bool* const* const flag = std::get_if<bool*>(&option.field);
    request.set(option.id, flag ? Argument{!**flag} : Argument{7.0});
    EXPECT_NE(settings_json(options), defaults) << option.id;
    EXPECT_EQ(settings_json(read_settings(settings_json(options))), settings_json(options)) << option.id;
  }
}

}  // namespace
}  // namespace warpfrog
