// usage: first-process FILE COMMAND...
// The first process in a hand-in's sandbox: when it ends, the kernel ends all the others.
// Both exit(139) and a segmentation fault leave a sandbox as status 139, so a signal also creates FILE.
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

int main(int, char** arguments) {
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
