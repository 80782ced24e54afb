// The order in which a warp runs a kernel's basic blocks, found from the paths that its threads take.
//
// Lanes that have parted wait for each other: those whose next block comes first go on. So a block must come
// after all that lead to it, the next turn of a loop after its whole body, and what follows the loop after
// that.
#pragma once

#include <algorithm>
#include <vector>

namespace cuda_host::watched {

// Block 0 is where every thread starts.
class FlowGraph {
  public:
    void add_edge(unsigned from, unsigned to) {
        if (std::max(from, to) >= blocks_.size()) blocks_.resize(std::max(from, to) + 1);
        for (const unsigned known : blocks_[from].next) {
            if (known == to) return;
        }
        blocks_[from].next.push_back(to);
        blocks_[to].previous.push_back(from);
        has_changed_ = true;
    }

    // Call it after the last add_edge, and before rank.
    void put_in_order() {
        if (!has_changed_) return;
        has_changed_ = false;
        Edges edges(2 * blocks_.size());
        for (unsigned block = 0; block < blocks_.size(); ++block) edges[block] = blocks_[block].next;
        number(edges);
        for (unsigned head = 0; head < blocks_.size(); ++head) open_loop(head, edges);
        number(edges);
    }

    // Of a lane that is about to take this edge. The lowest goes first.
    unsigned rank(unsigned from, unsigned to) const { return ranks_[goes_back(from, to) ? turn_of(to) : to]; }

  private:
    using Edges = std::vector<std::vector<unsigned>>;
    struct Block {
        std::vector<unsigned> next, previous;
    };

    bool goes_back(unsigned from, unsigned to) const { return ranks_[to] <= ranks_[from]; }
    // An extra node, which stands for the next turn of the loop that starts at `head`.
    unsigned turn_of(unsigned head) const { return blocks_.size() + head; }

    // Leads the loop's edges back to its extra node, and from there to each way out of the loop.
    void open_loop(unsigned head, Edges& edges) const {
        std::vector<unsigned> body{head};
        for (const unsigned last : blocks_[head].previous) {
            if (!goes_back(last, head)) continue;
            std::replace(edges[last].begin(), edges[last].end(), head, turn_of(head));
            body.push_back(last);
        }
        if (body.size() == 1) return;

        // The loop holds each block from which a last one can be reached without passing its head.
        std::vector<bool> is_inside(blocks_.size());
        for (const unsigned block : body) is_inside[block] = true;
        for (size_t i = 1; i < body.size(); ++i) {
            for (const unsigned before : blocks_[body[i]].previous) {
                if (body[i] == head || is_inside[before] || ranks_[before] < ranks_[head]) continue;
                is_inside[before] = true;
                body.push_back(before);
            }
        }
        for (const unsigned from : body) {
            for (const unsigned to : blocks_[from].next) {
                if (!is_inside[to]) edges[turn_of(head)].push_back(goes_back(from, to) ? turn_of(to) : to);
            }
        }
    }

    // In reverse postorder.
    void number(const Edges& edges) {
        ranks_.assign(edges.size(), 0);
        unsigned next_rank = edges.size();
        std::vector<std::pair<unsigned, size_t>> path{{0, 0}};
        for (ranks_[0] = 1; !path.empty();) {
            auto& [from, tried] = path.back();
            if (tried == edges[from].size()) {
                ranks_[from] = next_rank--;
                path.pop_back();
            } else if (const unsigned to = edges[from][tried++]; ranks_[to] == 0) {
                ranks_[to] = 1;
                path.emplace_back(to, 0);
            }
        }
    }

    std::vector<Block> blocks_{1};
    std::vector<unsigned> ranks_;
    bool has_changed_ = true;
};

}  // namespace cuda_host::watched
