// Hands a workload's check an answer from the command line, whose last two arguments are the
// problem and the answer. That is a digit for each node, edge or point, or - for none.

#include "../../../../workloads/astar/problem.h"
#include "../../../../workloads/color/problem.h"
#include "../../../../workloads/common/paths.h"
#include "../../../../workloads/des/problem.h"
#include "../../../../workloads/kmeans/problem.h"
#include "../../../../workloads/maxflow/problem.h"
#include "../../../../workloads/mis/problem.h"
#include "../../../../workloads/msf/problem.h"
#include "../../../../workloads/silo/problem.h"

static std::string_view answer;

static uint64_t digit(size_t index) {
    return answer[index] == '-' ? unreached : answer[index] - '0';
}

// A 1 for each edge of the forest.
static void forest(const ForestProblem& problem) {
    std::vector<Edge> chosen;
    for (size_t edge = 0; edge < answer.size(); edge++)
        if (digit(edge) == 1)
            chosen.push_back(problem.list.edges[edge]);
    problem.report(chosen);
}

// The unused capacity of each pipe.
static void flow(const FlowProblem& problem) {
    std::vector<uint64_t> residuals;
    while (residuals.size() < answer.size())
        residuals.push_back(digit(residuals.size()));
    problem.report(residuals);
}

// When each gate changes, in multiples of the first one's delay.
static void circuit(const CircuitProblem& problem) {
    std::vector<GateState> gates;
    problem.reset(gates);
    for (size_t gate = 0; gate < gates.size(); gate++)
        if (digit(gate) != unreached)
            gates[gate].flip(digit(gate) * problem.delay(0));
    problem.report(gates);
}

// How many times to take each step of one payment.
static void database(DatabaseProblem&& problem) {
    problem.reset();
    const Transaction& request = problem.requests[0];
    problem.tables->warehouses.find(1)->year_to_date += digit(0) * request.amount;
    problem.tables->districts.find(1)->year_to_date += digit(1) * request.amount;
    Reply reply{};
    for (uint32_t time = 0; time < digit(2); time++)
        reply = charge_customer(*problem.tables, request, request.customer);
    for (uint32_t time = 0; time < digit(3); time++)
        add_history(*problem.tables, request, request.customer, time);
    problem.report([&](uint32_t) { return reply; });
}

int main(int argc, char** argv) {
    answer = argv[--argc];
    std::string_view problem = argv[--argc];
    if (problem == "paths")
        PathProblem::load(argc, argv, Weights::wanted).report(digit);
    if (problem == "set")
        SetProblem(argc, argv).report(digit);
    if (problem == "colours")
        ColorProblem(argc, argv).report(digit);
    // The length comes last, after the node before each.
    if (problem == "route")
        RouteProblem::load(argc, argv).report(digit(answer.size() - 1), digit);
    if (problem == "forest")
        forest(ForestProblem(argc, argv));
    if (problem == "flow")
        flow(FlowProblem::load(argc, argv));
    if (problem == "circuit")
        circuit(CircuitProblem(argc, argv));
    // The number of iterations comes last.
    if (problem == "clusters")
        ClusterProblem(argc, argv).report(digit(answer.size() - 1), digit);
    if (problem == "database")
        database(DatabaseProblem(argc, argv));
}
