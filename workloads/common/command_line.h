// The command line: one input, and options written as `--name VALUE` or `--name=VALUE`.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <new>
#include <optional>
#include <string_view>
#include <vector>

#include "fail.h"

using Choices = std::initializer_list<std::string_view>;

inline uint64_t parse_number(std::string_view what, std::string_view text, uint64_t lowest,
                             uint64_t highest) {
    uint64_t value = 0;
    auto [stop, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (problem != std::errc() || stop != text.data() + text.size() || value < lowest ||
        value > highest)
        fail(std::string(what) + " must be a whole number from " + std::to_string(lowest) + " to " +
             std::to_string(highest) + ", not `" + std::string(text) + "`");
    return value;
}

// Each call takes its option out, so that whatever is left at the end is the input or a mistake.
class CommandLine {
    std::string usage;
    std::vector<std::string_view> left;

    [[noreturn]] void exit_with_usage(FILE* stream, int status) const {
        std::fputs(usage.c_str(), stream);
        std::exit(status);
    }

  public:
    CommandLine(int argc, char** argv, const std::string& help)
        : usage("Usage: " + std::string(argv[0]) + " " + help), left(argv + 1, argv + argc) {
        if (!flag({"--help", "-h"}).empty())
            exit_with_usage(stdout, EXIT_SUCCESS);
    }

    // The last of these flags that was given, or "".
    std::string_view flag(Choices names) {
        std::string_view found;
        for (auto at = left.begin(); at != left.end();) {
            bool matches = std::find(names.begin(), names.end(), *at) != names.end();
            found = matches ? *at : found;
            at = matches ? left.erase(at) : at + 1;
        }
        return found;
    }

    std::optional<std::string_view> text(std::string_view name) {
        std::optional<std::string_view> found;
        for (auto at = left.begin(); at != left.end();) {
            if (at->substr(0, at->find('=')) != name) {
                ++at;
                continue;
            }
            bool is_apart = *at == name, has_next = at + 1 != left.end();
            found = !is_apart ? at->substr(name.size() + 1) : has_next ? at[1] : "";
            at = left.erase(at, at + 1 + (is_apart && has_next));
        }
        return found;
    }

    std::optional<uint64_t> number(std::string_view name, uint64_t lowest, uint64_t highest) {
        std::optional<std::string_view> value = text(name);
        return value ? std::optional(parse_number(name, *value, lowest, highest)) : std::nullopt;
    }

    // The first choice is the default.
    std::string_view choice(std::string_view name, Choices choices) {
        std::string_view value = text(name).value_or(*choices.begin());
        if (std::find(choices.begin(), choices.end(), value) != choices.end())
            return value;
        std::string listed;
        for (std::string_view choice : choices)
            listed += (listed.empty() ? "" : " or ") + std::string(choice);
        fail(std::string(name) + " must be " + listed + ", not `" + std::string(value) + "`");
    }

    // Comes after every option has been taken.
    std::string input() const {
        for (size_t i = 0; i < left.size(); i++)
            if (i > 0 || (left[i].size() > 1 && left[i][0] == '-'))
                fail("unexpected argument `" + std::string(left[i]) + "`; see --help");
        if (left.empty())
            exit_with_usage(stderr, bad_input_status);
        return std::string(left[0]);
    }
};

constexpr const char* common_usage = R"(  --seed N        for every random choice (1)
  --repeat N      run the kernel N times (1)
)";

// What every workload takes. It ends the command line, so a workload takes its own options first.
struct Options {
    uint64_t seed;
    uint32_t repeat;
    // How the work is cut into tasks. Serial versions take it too, so that one command suits both.
    std::string_view tasks;
    std::string input;

    Options(CommandLine& line, Choices task_forms)
        : seed(line.number("--seed", 0, UINT64_MAX).value_or(1)),
          repeat(line.number("--repeat", 1, UINT32_MAX).value_or(1)),
          tasks(line.choice("--tasks", task_forms)), input(line.input()) {
        std::set_new_handler([] { fail("the input is too large for memory"); });
    }
};

// An input named as `KIND:SIZE` or `KIND:SIZE:DETAIL`. A file's name has no known `kind`.
struct Recipe {
    // `sizes` is all that follows the kind.
    std::string_view kind, sizes;

    explicit Recipe(std::string_view name) {
        if (size_t colon = name.find(':'); colon != name.npos)
            kind = name.substr(0, colon), sizes = name.substr(colon + 1);
    }

    std::string_view size() const { return sizes.substr(0, sizes.find(':')); }

    std::string_view detail_or(std::string_view otherwise) const {
        return size() == sizes ? otherwise : sizes.substr(size().size() + 1);
    }
};
