// The greedy maximal independent set of a random graph: take each node that no earlier choice has
// excluded, and exclude its neighbours.

#include "../common.h"

enum State { UNDECIDED, INCLUDED, EXCLUDED };

// Node v's neighbours are neighbours[first[v]] up to neighbours[first[v + 1]].
typedef struct {
    int nodes;
    long* first;
    int* neighbours;
} Graph;

static void choose(const Graph* graph, enum State* state) {
    for (int v = 0; v < graph->nodes; v++) {
        if (state[v] == UNDECIDED) {
            state[v] = INCLUDED;
            for (long e = graph->first[v]; e < graph->first[v + 1]; e++)
                state[graph->neighbours[e]] = EXCLUDED;
        }
    }
}

// Draws the same edges twice: to count each node's, and to store them.
static Graph random_graph(int nodes, long edges, uint64_t seed) {
    Graph graph = {nodes, allocate(nodes + 1, sizeof(long)), allocate(2 * edges, sizeof(int))};
    uint64_t again = seed;
    for (long e = 0; e < edges; e++) {
        int u = random_below(&seed, nodes), v = random_below(&seed, nodes);
        if (u != v)
            graph.first[u]++, graph.first[v]++;
    }
    for (int v = 0; v < nodes; v++)
        graph.first[v + 1] += graph.first[v];
    for (long e = 0; e < edges; e++) {
        int u = random_below(&again, nodes), v = random_below(&again, nodes);
        if (u != v) {
            graph.neighbours[--graph.first[u]] = v;
            graph.neighbours[--graph.first[v]] = u;
        }
    }
    return graph;
}

int main(int argc, char** argv) {
    Arguments arguments = read_arguments(argc, argv, "NODES EDGES_PER_NODE", 1 << 28);
    int nodes = arguments.first;
    Graph graph = random_graph(nodes, (long)nodes * arguments.second, arguments.seed);
    enum State* state = allocate(nodes, sizeof *state);

    swarm_roi_begin();
    choose(&graph, state);
    swarm_roi_end();

    int size = 0;
    for (int v = 0; v < nodes; v++)
        size += state[v] == INCLUDED;
    printf("nodes in the set: %d\n", size);
    print_checksum(checksum(0, state, nodes * sizeof *state));
}
