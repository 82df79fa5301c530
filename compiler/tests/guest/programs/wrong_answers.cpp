// Hands the workloads' checks an answer from the command line: a digit for each node, or - for
// one that is not reached.

#include "../../../../workloads/common/paths.h"
#include "../../../../workloads/mis/problem.h"

int main(int argc, char** argv) {
    std::string_view answer = argv[--argc], problem = argv[--argc];
    auto digit = [&](Node node) { return answer[node] == '-' ? unreached : answer[node] - '0'; };
    if (problem == "paths")
        PathProblem(argc, argv, Weights::wanted).report(digit);
    else
        SetProblem(argc, argv).report(digit);
}
