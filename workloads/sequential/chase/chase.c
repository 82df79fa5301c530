// Propagates a wave between two sets of nodes, electric and magnetic. Each set is a linked list,
// scattered in memory, and each node has a list of the nodes of the other set that it depends on.

#include "../common.h"

typedef struct Node Node;

typedef struct Link {
    const Node* source;
    double coefficient;
    struct Link* next;
} Link;

struct Node {
    double value;
    Link* links;
    Node* next;
};

static void propagate(Node* list) {
    for (Node* node = list; node != NULL; node = node->next) {
        double value = node->value;
        for (const Link* link = node->links; link != NULL; link = link->next)
            value -= link->coefficient * link->source->value;
        node->value = value;
    }
}

// Returns the nodes in list order.
static Node** make_nodes(int count, uint64_t* seed) {
    Node** nodes = allocate(count, sizeof *nodes);
    for (int i = 0; i < count; i++) {
        int place = random_below(seed, i + 1);
        nodes[i] = nodes[place];
        nodes[place] = allocate(1, sizeof(Node));
        nodes[place]->value = random_fraction(seed);
    }
    for (int i = 1; i < count; i++)
        nodes[i - 1]->next = nodes[i];
    return nodes;
}

static void connect(Node** nodes, Node** sources, int count, uint64_t* seed) {
    for (int i = 0; i < count; i++)
        for (int links = 10 + random_below(seed, 40); links > 0; links--) {
            Link* link = allocate(1, sizeof *link);
            link->source = sources[random_below(seed, count)];
            link->coefficient = 0.02 * random_fraction(seed);
            link->next = nodes[i]->links;
            nodes[i]->links = link;
        }
}

int main(int argc, char** argv) {
    Arguments arguments = read_arguments(argc, argv, "NODES STEPS", 1 << 22);
    int count = arguments.first;
    Node** electric = make_nodes(count, &arguments.seed);
    Node** magnetic = make_nodes(count, &arguments.seed);
    connect(electric, magnetic, count, &arguments.seed);
    connect(magnetic, electric, count, &arguments.seed);

    swarm_roi_begin();
    for (int step = 0; step < arguments.second; step++) {
        propagate(electric[0]);
        propagate(magnetic[0]);
    }
    swarm_roi_end();

    uint64_t sum = 0;
    for (const Node* node = magnetic[0]; node != NULL; node = node->next)
        sum = checksum(sum, &node->value, sizeof node->value);
    print_checksum(sum);
}
