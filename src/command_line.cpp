#include <CLI/CLI.hpp>
#include <algorithm>
#include <command/subcommand.hpp>
#include <command_line.hpp>
#include <csignal>
#include <iostream>
#include <new>

namespace trellis::command {
namespace {

/// Or -1 would wrap around.
template <class Value>
CLI::Option* refuse_negative(CLI::Option* option) {
  return std::is_unsigned_v<Value> ? option->check(CLI::NonNegativeNumber.description("")) : option;
}

template <class Value>
CLI::Option* bind(CLI::App& app, const Option& option, Value& value) {
  CLI::Option* added = refuse_negative<Value>(app.add_option(option.name, value, option.help));
  return option.required ? added : added->capture_default_str();
}

CLI::Option* bind(CLI::App& app, const Option& option, bool& flag) {
  return app.add_flag(option.name, flag, option.help);
}

CLI::Option* bind(CLI::App& app, const Option& option, std::filesystem::path& path) {
  const auto set = [&path](const std::string& text) { path = text; };
  // An unset variable of the shell must not pass for an option that is left out.
  const auto is_named = [](const std::string& text) { return text.empty() ? "the path is empty" : ""; };
  return app.add_option_function<std::string>(option.name, set, option.help)->type_name("PATH")->check(is_named);
}

template <class Value>
CLI::Option* bind(CLI::App& app, const Option& option, std::optional<Value>& value) {
  const auto set = [&value](const Value& given) { value = given; };
  return refuse_negative<Value>(app.add_option_function<Value>(option.name, set, option.help));
}

CLI::Option* bind(CLI::App& app, const Option& option, std::vector<std::string>& values) {
  // A named option takes one value each time, so that it does not swallow the arguments after it.
  return app.add_option(option.name, values, option.help)->allow_extra_args(!option.name.starts_with('-'));
}

/// It is no footer of CLI11's, which newer releases rewrap.
std::string format_examples(const std::vector<std::string>& examples) {
  std::string text = "Examples:";
  for (const std::string& example : examples) text += "\n  " + example;
  return text + "\n";
}

CLI::App* add_subcommand(CLI::App& app, const Usage& usage) {
  CLI::App* subcommand = app.add_subcommand(usage.name, usage.summary);
  for (const Option& option : usage.options) {
    CLI::Option* added = std::visit([&](auto* target) { return bind(*subcommand, option, *target); }, option.target);
    added->required(option.required);
    if (!option.choices.empty()) added->check(CLI::IsMember(option.choices));
  }
  return subcommand;
}

ExitStatus dispatch(int argc, const char* const* argv) {
  CLI::App app{"Finds and fits the tracks and vertices of charged particles in silicon detectors.", "trellis"};
  app.set_version_flag("--version", version());
  app.require_subcommand(0, 1);
  const std::string end_of_help =
      format_examples(
          {"trellis reco data/its2-pbpb -o result", "trellis score data/its2-pbpb result", "trellis reco --help"}) +
      "\nExit status: 0 success, 1 bad input, 2 bad usage, 3 frames were skipped, 4 a warning under --strict.\n";
  std::vector<CLI::App*> parsers;
  for (const auto& subcommand : subcommands()) parsers.push_back(add_subcommand(app, subcommand->usage()));
  const auto chosen = [&]() -> Subcommand* {
    const auto parser = std::ranges::find_if(parsers, [](const CLI::App* one) { return one->parsed(); });
    return parser == parsers.end() ? nullptr : &*subcommands()[parser - parsers.begin()];
  };
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    std::cout << app.help() << (chosen() != nullptr ? format_examples(chosen()->usage().examples) : end_of_help);
    return ExitStatus::success;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitStatus::success : ExitStatus::bad_usage;
  }
  if (chosen() != nullptr) return chosen()->run();
  std::cerr << app.help() << end_of_help;
  return ExitStatus::bad_usage;
}

ExitStatus report(const char* cause, ExitStatus status) {
  std::cerr << "trellis: " << cause << '\n';
  return status;
}

ExitStatus run_and_report(int argc, const char* const* argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file size is then an error like a full disk, and is cleaned up after
  try {
    const ExitStatus status = dispatch(argc, argv);
    const bool printed = std::fflush(stdout) == 0 && std::ferror(stdout) == 0;
    return printed ? status : report("cannot write to standard output", ExitStatus::bad_input);
  } catch (const UsageError& error) {
    return report(error.what(), ExitStatus::bad_usage);
  } catch (const std::bad_alloc&) {
    return report("out of memory", ExitStatus::bad_input);
  } catch (const std::exception& error) {
    return report(error.what(), ExitStatus::bad_input);
  }
}

}  // namespace

int run(int argc, const char* const* argv) { return static_cast<int>(run_and_report(argc, argv)); }

}  // namespace trellis::command
