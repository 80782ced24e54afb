// usage: first-process [--offline] FILE COMMAND...
// The first process in a hand-in's sandbox: when it ends, the kernel ends all the others.
// Both exit(139) and a segmentation fault leave a sandbox as status 139, so a signal also creates FILE.
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <cstring>

namespace {

#ifdef __aarch64__
constexpr unsigned own_calls = AUDIT_ARCH_AARCH64;
#else
constexpr unsigned own_calls = AUDIT_ARCH_X86_64;
#endif
constexpr unsigned io_uring_setup_call = 425, first_x32_call = 1u << 30;  // both could make a socket too

// Where no namespace takes the network away, the kernel is told to refuse all sockets but local ones.
// A jump's last two numbers are the lines that it skips if its test holds, and if not.
bool go_offline() {
    sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, own_calls, 0, 6),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, first_x32_call, 4, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, io_uring_setup_call, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AF_UNIX, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const sock_fprog filter{sizeof steps / sizeof *steps, steps};
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

}  // namespace

int main(int, char** arguments) {
    if (strcmp(arguments[1], "--offline") == 0) {
        ++arguments;
        if (!go_offline()) {
            perror("cannot take the network away from a hand-in");
            return 126;
        }
    }
    const pid_t child = fork();
    if (child <= 0) {
        if (child == 0) execvp(arguments[2], arguments + 2);
        const int status = errno == ENOENT ? 127 : 126;  // as in a shell
        perror(arguments[2]);
        return status;
    }
    int status = 0;
    while (wait(&status) != child) continue;  // orphans come to the first process too
    if (WIFEXITED(status)) return WEXITSTATUS(status);
    close(creat(arguments[1], 0600));
    return 128 + WTERMSIG(status);
}
