// Locks and flags: their fences, their scopes, and volatile data.
#include "cases.h"

enum Fence { no_fence, for_block, for_device };

// Only block `faulty` has these fences. The executor runs block 0 first, but a GPU need not.
__global__ void count_locked(int* lock, volatile int* count, int faulty, Fence acquire, Fence release) {
    if (blockIdx.x != faulty) acquire = release = for_device;
    while (atomicCAS(lock, 0, 1) != 0) continue;      // first_lacks_acquire, last_lacks_acquire: race
    if (acquire == for_block) __threadfence_block();  // narrow_acquire: race
    if (acquire == for_device) __threadfence();
    *count = *count + 1;  // first_lacks_acquire, last_lacks_release, narrow_acquire
    if (release == for_block) __threadfence_block();  // narrow_release: race
    if (release == for_device) __threadfence();
    atomicExch(lock, 0);  // first_lacks_release, last_lacks_release: race
}
void count_with(bool wrong, int faulty, Fence acquire, Fence release) {
    count_locked<<<3, 1>>>(zeros(1), zeros(1), wrong ? faulty : -1, acquire, release);
}
void first_lacks_acquire(bool wrong) { count_with(wrong, 0, no_fence, for_device); }
void last_lacks_acquire(bool wrong) { count_with(wrong, 2, no_fence, for_device); }
void first_lacks_release(bool wrong) { count_with(wrong, 0, for_device, no_fence); }
void last_lacks_release(bool wrong) { count_with(wrong, 2, for_device, no_fence); }
void narrow_acquire(bool wrong) { count_with(wrong, 0, for_block, for_device); }
void narrow_release(bool wrong) {
    count_locked<<<1 + wrong, 40>>>(zeros(1), zeros(1), 0, for_device, for_block);
}

struct Mutex {
    int* word;

    __device__ void lock(bool fences = true) const {
        while (atomicExch(word, 1) != 0) continue;  // no_fences, whole_block, two_accounts: race
        if (fences) __threadfence();
    }
    __device__ void unlock(bool fences = true) const {
        if (fences) __threadfence();
        *static_cast<volatile int*>(word) = 0;  // no_fences
    }
};

__global__ void add_locked(Mutex mutex, float* sum, bool fences) {
    mutex.lock(fences);
    *sum += 1;  // no_fences
    mutex.unlock(fences);
}
void no_fences(bool wrong) { add_locked<<<2, 40>>>({zeros(1)}, zeros<float>(1), !wrong); }

__global__ void add_rows(Mutex mutex, int* row, bool wrong) {
    if (threadIdx.x == 0) mutex.lock(!wrong);
    __syncthreads();
    row[threadIdx.x] += 1;  // whole_block
    __syncthreads();
    if (threadIdx.x == 0) mutex.unlock();
}
void whole_block(bool wrong) { add_rows<<<3, 40>>>({zeros(1)}, zeros(40), wrong); }

// One fence serves both locks.
__global__ void transfer(int* locks, int* accounts, bool wrong) {
    const int from = thread() % 2, to = from + 1;
    const Mutex first{locks + from}, second{locks + to};
    first.lock(false);
    second.lock(!wrong);
    accounts[from] -= 1;  // two_accounts
    accounts[to] += 1;
    second.unlock();
    first.unlock(false);
}
void two_accounts(bool wrong) { transfer<<<4, 1>>>(zeros(3), zeros(3), wrong); }

__global__ void own_lock(int* count) {
    __shared__ int word;
    if (threadIdx.x == 0) word = 0;
    __syncthreads();
    Mutex{&word}.lock();
    ++*count;  // lock_in_shared: race
    Mutex{&word}.unlock();
}
void lock_in_shared(bool wrong) { own_lock<<<1 + wrong, 4>>>(zeros(1)); }

__global__ void one_skips(Mutex mutex, volatile int* owner, int skipping) {
    if (blockIdx.x != skipping) mutex.lock();
    *owner = 1 + blockIdx.x;  // first_skips_lock, last_skips_lock: race
    if (blockIdx.x != skipping) mutex.unlock();
}
void first_skips_lock(bool wrong) { one_skips<<<2, 1>>>({zeros(1)}, zeros(1), wrong ? 0 : -1); }
void last_skips_lock(bool wrong) { one_skips<<<2, 1>>>({zeros(1)}, zeros(1), wrong ? 1 : -1); }

__global__ void store_late(Mutex mutex, volatile int* count, bool wrong) {
    mutex.lock();
    const int before = *count;  // after_unlock
    if (!wrong) *count = before + 1;
    mutex.unlock();
    if (wrong) *count = before + 1;  // after_unlock: race
}
void after_unlock(bool wrong) { store_late<<<2, 1>>>({zeros(1)}, zeros(1), wrong); }

__global__ void add_in_scopes(int* sum, int narrow) {
    if (blockIdx.x == narrow) atomicAdd_block(sum, 1);  // first_atomic_narrow: race
    if (blockIdx.x != narrow) atomicAdd(sum, 1);        // first_atomic_narrow
}
void first_atomic_narrow(bool wrong) { add_in_scopes<<<2, 2>>>(zeros(1), wrong ? 0 : -1); }

// As in the programming guide, with a volatile array.
__global__ void last_one_sums(volatile int* parts, unsigned* done, int* sum, Fence fence) {
    parts[blockIdx.x] = 1;                          // volatile_parts: race
    if (fence == for_block) __threadfence_block();  // narrow_handover: race
    if (fence == for_device) __threadfence();
    if (atomicInc(done, gridDim.x) != gridDim.x - 1) return;
    for (int block = 0; block < gridDim.x; block++) *sum += parts[block];  // volatile_parts, narrow_handover
}
void sum_with(Fence fence) { last_one_sums<<<20, 1>>>(zeros(20), zeros<unsigned>(1), zeros(1), fence); }
void volatile_parts(bool wrong) { sum_with(wrong ? no_fence : for_device); }
void narrow_handover(bool wrong) { sum_with(wrong ? for_block : for_device); }

// A block's status says first that its own sum is there, and then that the sum up to it is.
__global__ void look_back(volatile int* status, volatile int* own, volatile int* upto, int* ticket,
                          bool wrong) {
    const int tile = atomicAdd(ticket, 1);
    own[tile] = 1;
    __threadfence();
    status[tile] = 1;
    int sum = 1;
    for (int other = tile - 1, state = 0; other >= 0 && state != 2; other--) {
        do state = status[other];
        while (state == 0);
        sum += state == 2 ? upto[other] : own[other];  // second_fence
    }
    upto[tile] = sum;  // second_fence: race
    if (!wrong) __threadfence();
    status[tile] = 2;  // second_fence
}
void second_fence(bool wrong) { look_back<<<40, 1>>>(zeros(40), zeros(40), zeros(40), zeros(1), wrong); }

// A value goes to another warp, which passes the word on to another block. Only that step needs a wide fence.
__global__ void relay(int* data, int* stage, bool wrong) {
    const int own = blockIdx.x == 1 ? 2 : threadIdx.x / 32;
    if (threadIdx.x % 32 != 0 || thread() > blockDim.x) return;
    while (atomicAdd(stage, 0) != own) continue;
    if (own == 0) data[0] = 1;                     // relayed
    if (own == 2) data[1] = data[0];               // relayed
    if (own == 0 || wrong) __threadfence_block();  // relayed: race
    if (own == 1 && !wrong) __threadfence();
    atomicExch(stage, own + 1);
}
void relayed(bool wrong) { relay<<<2, 64>>>(zeros(2), zeros(1), wrong); }

__global__ void add_volatile(volatile int* sum) {
    *sum = *sum + 1;  // volatile_sum: race
}
void volatile_sum(bool wrong) { add_volatile<<<1 + wrong, 1>>>(zeros(1)); }

__global__ void take_from_right(volatile int* in, volatile int* out) {
    const int right = in[blockIdx.x + 1];  // volatile_in_place
    out[blockIdx.x] = right;               // volatile_in_place: race
}
void volatile_in_place(bool wrong) {
    int* v = zeros(4);
    take_from_right<<<3, 1>>>(v, wrong ? v : zeros(3));
}

// ---- The rest are right.

// The value and its status share a word, so no fence is needed.
__global__ void packed_look_back(volatile unsigned* words, int* ticket) {
    const int tile = atomicAdd(ticket, 1);
    words[tile] = 1 << 2 | 1;
    unsigned sum = 1, word = 0;
    for (int other = tile - 1; other >= 0 && word % 4 != 2; other--) {
        do word = tile % 2 ? words[other] : atomicOr(const_cast<unsigned*>(words) + other, 0);
        while (word == 0);
        sum += word >> 2;
    }
    words[tile] = sum << 2 | 2;
}
void packed_words(bool) { packed_look_back<<<40, 1>>>(zeros<unsigned>(40), zeros(1)); }

__global__ void search(volatile int* found, int* next) {
    for (int turn = 0; turn < 3; turn++) {
        const int piece = atomicAdd(next, 1);
        if (*found) return;
        if (piece >= 50) *found = 1;
    }
}
void early_exit(bool) { search<<<4, 40>>>(zeros(1), zeros(1)); }

// `inside` is swapped as a lock is, but it is none.
__global__ void take_ticket(int* next, volatile int* serving, int* inside, int* count) {
    const int ticket = atomicAdd(next, 1);
    while (*serving != ticket) continue;
    __threadfence();
    const int others = atomicExch(inside, 1);
    *count += 1 + others;
    atomicExch(inside, 0);
    __threadfence();
    *serving = *serving + 1;
}
void ticket_lock(bool) { take_ticket<<<3, 6>>>(zeros(1), zeros(1), zeros(1), zeros(1)); }

// It looks before it tries the lock, and again under it.
__global__ void keep_best(Mutex mutex, volatile int* best, int* finder) {
    if (*best >= thread() % 50) return;
    while (*static_cast<volatile int*>(mutex.word) != 0) continue;
    mutex.lock();
    if (*best < thread() % 50) *best = thread() % 50, *finder = thread();
    mutex.unlock();
}
void double_check(bool) { keep_best<<<3, 40>>>({zeros(1)}, zeros(1), zeros(1)); }

// Two warps take turns at one slot, and each swaps the flag.
__global__ void pass_along(volatile int* slot, int* full, int* sum) {
    for (int turn = 0; turn < 3 && threadIdx.x % 32 == 0; turn++) {
        const bool writes = threadIdx.x == 32;
        while (atomicAdd(full, 0) == writes) continue;
        if (writes) *slot = turn;
        if (!writes) *sum += *slot;
        __threadfence_block();
        atomicExch(full, writes);
    }
}
void ping_pong(bool) { pass_along<<<1, 64>>>(zeros(1), zeros(1), zeros(1)); }

int main(int, char** arguments) {
    return run_case(arguments, {CASE(first_lacks_acquire),
                                CASE(last_lacks_acquire),
                                CASE(first_lacks_release),
                                CASE(last_lacks_release),
                                CASE(narrow_acquire),
                                CASE(narrow_release),
                                CASE(no_fences),
                                CASE(whole_block),
                                CASE(two_accounts),
                                CASE(lock_in_shared),
                                CASE(first_skips_lock),
                                CASE(last_skips_lock),
                                CASE(after_unlock),
                                CASE(first_atomic_narrow),
                                CASE(volatile_parts),
                                CASE(narrow_handover),
                                CASE(second_fence),
                                CASE(relayed),
                                CASE(volatile_sum),
                                CASE(volatile_in_place),
                                CASE(packed_words),
                                CASE(early_exit),
                                CASE(ticket_lock),
                                CASE(double_check),
                                CASE(ping_pong)});
}
