// From a command line to a graph.
#pragma once

#include <new>

#include "generators.h"
#include "options.h"
#include "reader.h"

enum class Weights { all_one, wanted };

// A weight depends only on the seed and the ids at its ends, so both directions of an edge agree,
// as do two files that list the same graph differently.
inline void draw_weights(EdgeList& list, uint32_t max_weight, uint64_t seed) {
    for (Edge& edge : list.edges) {
        auto [low, high] = std::minmax(edge.from, edge.to);
        Random random = Random(seed).keyed(id_of(list.ids, low)).keyed(id_of(list.ids, high));
        edge.weight = 1 + random.below(max_weight);
    }
}

inline Graph load_graph(const Options& options, Weights weights) {
    constexpr uint32_t generated_max_weight = 1000;
    std::set_new_handler([] { fail("the graph is too large for memory"); });

    bool weighted = weights == Weights::wanted;
    std::optional<uint32_t> max_weight = options.max_weight;
    std::optional<EdgeList> list = generate_graph(options.graph, Random(options.seed));
    if (list)
        max_weight = max_weight.value_or(generated_max_weight);
    else
        list = read_graph(options.graph, options.format, weighted && !max_weight);
    if (weighted && max_weight)
        draw_weights(*list, *max_weight, options.seed);

    if (options.direction != Direction::unknown)
        list->direction = options.direction;
    if (list->direction == Direction::unknown)
        std::fputs("note: the edge list does not say whether it is directed, so it is taken to be; "
                   "give --directed or --undirected\n",
                   stderr);
    return Graph(std::move(*list));
}
