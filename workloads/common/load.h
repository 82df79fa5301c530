// From a command line to a graph.
#pragma once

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

// The input's edges, in whatever direction it gives them.
inline EdgeList load_edges(const GraphOptions& options, Weights weights) {
    constexpr uint32_t generated_max_weight = 1000;
    bool weighted = weights == Weights::wanted;
    std::optional<uint32_t> max_weight = options.max_weight;
    Recipe recipe(options.input);
    std::optional<EdgeList> list;
    if ((list = generate_plain_graph(recipe, Random(options.seed))))
        max_weight = max_weight.value_or(generated_max_weight);
    else if (!(list = generate_weighted_graph(recipe, Random(options.seed))))
        list = read_graph(options.input, options.format, weighted && !max_weight);
    else if (!weighted)
        draw_weights(*list, 1, options.seed);
    if (weighted && max_weight)
        draw_weights(*list, *max_weight, options.seed);
    return std::move(*list);
}

// For problems in which direction matters.
inline EdgeList load_arcs(const GraphOptions& options, Weights weights) {
    EdgeList list = load_edges(options, weights);
    if (options.direction != Direction::unknown)
        list.direction = options.direction;
    if (list.direction == Direction::unknown)
        std::fputs("note: the edge list does not say whether it is directed, so it is taken to be; "
                   "give --directed or --undirected\n",
                   stderr);
    list.source = node_with_id(list, options.source, list.source.value_or(0));
    return list;
}
