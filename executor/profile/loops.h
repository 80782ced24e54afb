// The loops of a kernel, found from the paths that its threads take through its basic blocks.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace cuda_host::watched {

// Block 0 is where every thread starts.
class FlowGraph {
  public:
    void add_edge(unsigned from, unsigned to) {
        if (std::max(from, to) >= blocks_.size()) blocks_.resize(std::max(from, to) + 1);
        if (contains(blocks_[from].next, to)) return;
        blocks_[from].next.push_back(to);
        blocks_[to].previous.push_back(from);
        has_changed_ = true;
    }

    // Follows one thread, and tells the turns of its loops apart.
    class Walk {
      public:
        Walk(FlowGraph& graph, unsigned start) : graph_(graph), at_(start) {
            graph.find_loops();
            turns_.resize(graph.loop_count_);
        }

        void go_to(unsigned next) {
            const Block& block = graph_.blocks_[next];
            if (block.heads != no_loop)
                turns_[block.heads] =
                    contains(graph_.blocks_[at_].loops, block.heads) ? turns_[block.heads] + 1 : 0;
            at_ = next;
            turn_ = 0;
            for (const unsigned loop : block.loops) turn_ += turns_[loop] * scrambled(loop + 1);
        }

        // The same for two threads that are in the same turn of each loop around them.
        uint64_t turn() const { return turn_; }

      private:
        const FlowGraph& graph_;
        unsigned at_;
        std::vector<uint64_t> turns_;
        uint64_t turn_ = 0;
    };

    static uint64_t scrambled(uint64_t x) {
        x *= 0x9e3779b97f4a7c15;
        return (x ^ x >> 29) * 0xbf58476d1ce4e5b9 | 1;
    }

  private:
    static constexpr unsigned no_loop = ~0u;

    struct Block {
        std::vector<unsigned> next, previous;
        std::vector<unsigned> loops;  // that it lies in
        unsigned heads = no_loop;
        enum { unseen, on_path, done } state = unseen;
    };

    static bool contains(const std::vector<unsigned>& list, unsigned item) {
        return std::find(list.begin(), list.end(), item) != list.end();
    }

    void find_loops() {
        if (!has_changed_) return;
        has_changed_ = false;
        loop_count_ = 0;
        for (Block& block : blocks_) block = {std::move(block.next), std::move(block.previous), {}};

        // An edge back to a block on the path from the start closes a loop, and that block is its head.
        std::vector<std::pair<unsigned, size_t>> path{{0, 0}};
        while (!path.empty()) {
            auto& [from, tried] = path.back();
            Block& block = blocks_[from];
            block.state = tried < block.next.size() ? Block::on_path : Block::done;
            if (block.state == Block::done) {
                path.pop_back();
            } else if (const unsigned to = block.next[tried++]; blocks_[to].state == Block::on_path) {
                add_loop(to, from);
            } else if (blocks_[to].state == Block::unseen) {
                path.emplace_back(to, 0);
            }
        }
    }

    // The loop holds each block from which its last one can be reached without passing its head.
    void add_loop(unsigned head, unsigned last) {
        unsigned& loop = blocks_[head].heads;
        if (loop == no_loop) blocks_[head].loops.push_back(loop = loop_count_++);
        for (std::vector<unsigned> waiting{last}; !waiting.empty();) {
            Block& block = blocks_[waiting.back()];
            waiting.pop_back();
            if (contains(block.loops, loop)) continue;
            block.loops.push_back(loop);
            waiting.insert(waiting.end(), block.previous.begin(), block.previous.end());
        }
    }

    std::vector<Block> blocks_{1};
    unsigned loop_count_ = 0;
    bool has_changed_ = false;
};

}  // namespace cuda_host::watched
