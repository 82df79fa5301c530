// The greedy maximal independent set, with a byte of state a node.

#include "problem.h"

static void choose(const std::vector<Node>& order, const uint32_t* __restrict first,
                   const Node* __restrict targets, State* __restrict states) {
    for (size_t node : order) {
        if (states[node] != undecided)
            continue;
        states[node] = included;
        for (const Node *to = targets + first[node], *end = targets + first[node + 1]; to != end;
             to++)
            states[*to] = excluded;
    }
}

int main(int argc, char** argv) {
    SetProblem problem(argc, argv);
    std::vector<Node> targets = problem.graph.targets();
    std::vector<State> states;
    time_kernel(
        problem.options.repeat, [&] { states.assign(problem.graph.nodes, undecided); },
        [&] { choose(problem.order, problem.graph.first.data(), targets.data(), states.data()); });
    problem.report([&](Node node) { return states[node]; });
}
