// Greedy colouring. The node of rank r gathers its neighbours' colours at timestamp 2r, and picks
// its own at 2r + 1. In the fine and nested forms, every task touches one vertex.

#include "../common/vertex.h"
#include "problem.h"

// A set of colours: bit b of word w stands for 64w + b + 1.
using Word = uint64_t;
constexpr uint32_t word_bits = 64;

struct alignas(32) Painted {
    Color color;
    uint32_t first_arc, end_arc;
    // The neighbours' colours: the first word here, and any others in `more_words`.
    uint32_t second_word;
    Word first_word;

    uint32_t degree() const { return end_arc - first_arc; }
};

static std::vector<Painted> vertices;
static std::vector<Word> more_words;
static std::vector<Node> targets;
static const Node* order;

static Word& word(Painted* vertex, uint32_t index) {
    return index == 0 ? vertex->first_word : more_words[vertex->second_word + index - 1];
}

// The lowest colour that is missing from the set whose words word_at(index) gives.
template <typename WordAt> static Color lowest_free(WordAt word_at) {
    for (uint32_t index = 0;; index++)
        if (Word free = ~word_at(index))
            return index * word_bits + __builtin_ctzll(free) + 1;
}

static void rule_out(Timestamp, Painted* vertex, Color color) {
    // The lowest free colour is at most the degree + 1, whatever lies above.
    if (color > vertex->degree())
        return;
    Word &taken = word(vertex, (color - 1) / word_bits), bit = Word(1) << (color - 1) % word_bits;
    // A store that changes nothing would still abort the line's later readers.
    if ((taken & bit) == 0)
        taken |= bit;
}

static void tell(Timestamp ts, const Painted* neighbour, Painted* vertex) {
    if (neighbour->color != no_color)
        swarm::enqueue(rule_out, ts, Hint::cacheLine(vertex), vertex, neighbour->color);
}

static void pick(Timestamp, Painted* vertex) {
    vertex->color = lowest_free([=](uint32_t index) { return word(vertex, index); });
}

template <bool Nested> static void gather(Timestamp ts, Painted* vertex) {
    if (Nested)
        swarm::deepen();
    spawn_for_arcs<1>(ts, *vertex, targets.data(),
                      [all = vertices.data(), vertex](Timestamp ts, Node to) {
                          swarm::enqueue(tell, ts, Hint::cacheLine(all + to), all + to, vertex);
                      });
    swarm::enqueue(pick, ts + 1, SAMEHINT, vertex);
}

// The coarse task reads its neighbours itself, once for every 64 colours.
static void paint(Timestamp, Painted* vertex) {
    vertex->color = lowest_free([=](uint32_t index) {
        Word taken = 0;
        for (uint32_t arc = vertex->first_arc; arc != vertex->end_arc; arc++)
            if (uint32_t bit = vertices[targets[arc]].color - 1 - index * word_bits;
                bit < word_bits)
                taken |= Word(1) << bit;
        return taken;
    });
}

template <void (*Task)(Timestamp, Painted*)> static void paint_all() {
    spawn_in_order<2>(vertices.size(), [](Timestamp ts, uint64_t rank) {
        Painted* vertex = &vertices[order[rank]];
        swarm::enqueue(Task, ts, Hint::cacheLine(vertex), vertex);
    });
    swarm::run();
}

static void reset(const Graph& graph) {
    reset_vertices(vertices, graph, {});
    uint32_t words = 0;
    for (Painted& vertex : vertices) {
        vertex.second_word = words;
        words += vertex.degree() / word_bits;
    }
    more_words.assign(words, 0);
}

int main(int argc, char** argv) {
    ColorProblem problem(argc, argv);
    targets = problem.graph.targets();
    order = problem.order.data();
    time_kernel(
        problem.options.repeat, [&] { reset(problem.graph); },
        problem.chosen(paint_all<gather<false>>, paint_all<paint>, paint_all<gather<true>>));
    problem.report([](Node node) { return vertices[node].color; });
}
