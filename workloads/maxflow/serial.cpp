// Highest-label push-relabel, with global relabelling and the gap heuristic, after Cherkassky and
// Goldberg.

#include "network.h"

constexpr Node none = UINT32_MAX;

struct Listed : Tank {
    // Links among all the nodes of its height, and among the active ones.
    Node next, previous, next_active;
};

class Solver : public Network<Listed> {
    struct Level {
        Node first = none, first_active = none;
    };
    std::vector<Level> levels;
    std::vector<Node> queue;
    // No node is above `highest`, but for those at the top, and no active one above `working`.
    uint32_t highest = 0, working = 0;

    void enter_level(Node node) {
        Listed& tank = tanks[node];
        tank.previous = none;
        tank.next = std::exchange(levels[tank.height].first, node);
        if (tank.next != none)
            tanks[tank.next].previous = node;
        highest = std::max(highest, tank.height);
    }

    void leave_level(const Listed& tank) {
        (tank.previous == none ? levels[tank.height].first : tanks[tank.previous].next) = tank.next;
        if (tank.next != none)
            tanks[tank.next].previous = tank.previous;
    }

    void activate(Node node) {
        Listed& tank = tanks[node];
        tank.next_active = std::exchange(levels[tank.height].first_active, node);
        working = std::max(working, tank.height);
    }

    void rebuild_levels() {
        std::fill_n(levels.begin(), highest + 1, Level());
        highest = working = 0;
        for (Node *node = queue.data(), *end = relabel_globally(node); node != end; node++) {
            enter_level(*node);
            if (tanks[*node].excess > 0 && *node != sink)
                activate(*node);
        }
    }

    // Nothing above an empty level can reach the sink.
    void close_gap(uint32_t gap) {
        for (; highest >= gap; levels[highest--] = {})
            for (Node node = levels[highest].first; node != none; node = tanks[node].next)
                tanks[node].height = top;
    }

    // Returns whether it had to relabel.
    bool discharge(Node node) {
        Listed& tank = tanks[node];
        push(tank, [&](Node next) { return activate(next), true; });
        if (tank.excess == 0)
            return false;
        if (tank.previous == none && tank.next == none) {
            close_gap(tank.height);
            return true;
        }
        leave_level(tank);
        relabel(tank);
        if (tank.height < top) {
            enter_level(node);
            activate(node);
        }
        return true;
    }

  public:
    void reset(const FlowProblem& problem) {
        Network::reset(problem);
        levels.assign(top, {});
        queue.resize(top);
    }

    void solve() {
        for (uint32_t arc = tanks[source].first_arc; arc != tanks[source].end_arc; arc++)
            send(arc, residuals[arc]);
        rebuild_levels();
        for (uint32_t relabels = 0; working > 0;) {
            Node node = levels[working].first_active;
            if (node == none) {
                working--;
                continue;
            }
            levels[working].first_active = tanks[node].next_active;
            if (discharge(node) && ++relabels == relabels_per_node * top) {
                relabels = 0;
                rebuild_levels();
            }
        }
    }
};

int main(int argc, char** argv) {
    FlowProblem problem = FlowProblem::load(argc, argv);
    Solver solver;
    time_kernel(problem.options.repeat, [&] { solver.reset(problem); }, [&] { solver.solve(); });
    problem.report(solver.residuals);
}
