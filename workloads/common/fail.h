// How a workload gives up.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>

constexpr int wrong_answer_status = 1;
constexpr int bad_input_status = 2;

[[noreturn]] inline void fail(const std::string& message, int status = bad_input_status) {
    std::fprintf(stderr, "error: %s\n", message.c_str());
    std::exit(status);
}

// For the checks that follow a kernel. `what` is called only to describe a failure.
template <typename Describe> void require(bool condition, Describe what) {
    if (!condition)
        fail(std::string("wrong ") + what(), wrong_answer_status);
}
