"""What gdb runs for `cuda-labs debug`: it goes to the stop, and keeps stepping in that thread.

gdb brings its own Python, which may be as old as 3.6. session.py sets CUDA_LABS_STOP.
"""

import json
import os
import re
import struct
from typing import Any, Optional

import gdb

# As in executor/check/debugger.cpp.
STARTED, OTHERS_RUN, CHOSEN_RUNS, AT_ERROR, LAUNCH_ENDS = range(5)
NOW, WISH = struct.Struct("q6q"), struct.Struct("6q3q32sq")
# As in watched/command.py.
NOT_CHECKED, PROGRAM_FAILED = 2, 4

STOP = json.loads(os.environ["CUDA_LABS_STOP"])
SETTINGS = (
    "set confirm off",
    "set pagination off",
    "set width unlimited",
    "set print thread-events off",
    "handle SIGSEGV SIGBUS SIGFPE SIGILL SIGABRT nostop noprint pass",  # the checker takes these
    *(
        f"skip -gfi {folder}{'/*' * depth}"
        for folder in ("executor/include", "c++", "thrust")
        for depth in (1, 2, 3)
    ),
)


def quietly(command: str) -> None:
    gdb.execute(command, to_string=True)


def shared_address() -> int:
    return int(gdb.parse_and_eval("(unsigned long)&cuda_labs_debugger"))


def now() -> "list[int]":
    """The last event, blockIdx and threadIdx."""
    return list(NOW.unpack(gdb.selected_inferior().read_memory(shared_address(), NOW.size)))


def wish(place: "list[int]", operation: int = 0, time: int = 0, offset: int = -1, kind: str = "") -> None:
    content = WISH.pack(*place, operation, time, offset, kind.encode(), False)
    gdb.selected_inferior().write_memory(shared_address() + NOW.size, content)


def is_users(frame: Any) -> bool:
    source = frame.find_sal().symtab
    if not source or source.objfile.filename != gdb.current_progspace().filename:
        return False
    # A launch becomes a lambda, which has the launch's line.
    return not re.search(STOP["not_the_users"], os.path.normpath(source.fullname())) and not is_launch(frame)


def is_launch(frame: Any) -> bool:
    caller = frame.older() and frame.older().find_sal().symtab
    return "operator()" in (frame.name() or "") and bool(caller) and caller.filename.endswith("/launch.h")


def users_frames() -> "list[Any]":
    """From the innermost."""
    frames, frame = [], gdb.newest_frame() if is_running() else None
    while frame:
        frames.append(frame)
        frame = frame.older()
    return list(filter(is_users, frames))


class OnlyUsersFrames:
    """A filter for `backtrace`."""

    name, priority, enabled = "cuda-labs", 100, True

    def filter(self, frames: Any) -> Any:
        return (frame for frame in frames if is_users(frame.inferior_frame()))


class Waypoint(gdb.Breakpoint):  # type: ignore[misc]
    """A silent stop at an address, for the thread that is running now."""

    def __init__(self, address: int) -> None:
        super().__init__(f"*{address}", internal=True)
        self.silent = True
        self.place = now()[1:]
        self.is_armed = True

    def stop(self) -> bool:
        return self.is_armed and now()[1:] == self.place


class Events(gdb.Breakpoint):  # type: ignore[misc]
    """Follows the program's events. Breakpoints without a condition sleep while other threads run."""

    def __init__(self) -> None:
        super().__init__("*cuda_labs_debugger_event", internal=True)
        self.silent = True
        self.asleep: list[Any] = []
        self.stops_after_launch = False

    def stop(self) -> bool:
        event = now()[0]
        if event == STARTED:
            wish(
                STOP["block"] + STOP["thread"], STOP["operation"], STOP["time"], STOP["offset"], STOP["kind"]
            )
        self.wake()
        if event == OTHERS_RUN:
            self.asleep = list(filter(may_sleep, gdb.breakpoints()))
            for one in self.asleep:
                one.enabled = False
        if event == AT_ERROR:
            return any(frame.find_sal().line in STOP["error_lines"] for frame in users_frames())
        return event == LAUNCH_ENDS and self.stops_after_launch

    def wake(self) -> None:
        for one in self.asleep:
            if one.is_valid():
                one.enabled = True
        self.asleep = []


def may_sleep(one: Any) -> bool:
    return bool(one.visible and one.type == gdb.BP_BREAKPOINT and one.enabled and not one.condition)


class Stepping:
    def __init__(self) -> None:
        self.events = Events()
        self.place: list[int] = []  # of the last stop
        self.kernels_end: Optional[Waypoint] = None
        self.is_moving = False  # by our own commands

    def stopped(self, event: Any) -> None:
        """Whichever thread has stopped is the chosen one from now on."""
        if self.kernels_end:
            self.kernels_end.is_armed = False
        if self.is_moving:
            return
        self.events.wake()
        is_at_error = self.events in getattr(event, "breakpoints", [])
        if is_at_error or isinstance(event, gdb.SignalEvent):
            show_users_frame()
        place = now()[1:]
        if place[0] >= 0 or is_at_error:
            wish(place)
        if place[0] >= 0 and place != self.place:
            print("This is thread ({3},{4},{5}) of block ({0},{1},{2}).".format(*place))
        self.place = place

    def before_step(self) -> None:
        """After an error, the program stands in the checker. And the kernel returns into the runtime."""
        self.return_to_user()
        if self.kernels_end:
            self.kernels_end.delete()
            self.kernels_end = None
        if users_frames() and now()[1] >= 0:
            self.kernels_end = Waypoint(users_frames()[-1].older().pc())
            self.kernels_end.commands = "silent\npython stepping.leave_kernel()"

    def leave_kernel(self) -> None:
        print("The thread has returned. The host goes on here:")
        self.events.stops_after_launch = True
        self.go_on()
        self.events.stops_after_launch = False
        self.return_to_user()
        show_users_frame()

    def return_to_user(self) -> None:
        frames = users_frames()
        if frames and frames[0].pc() != gdb.newest_frame().pc():
            waypoint = Waypoint(frames[0].pc())
            self.go_on()
            waypoint.delete()

    def go_on(self) -> None:
        self.is_moving = True
        try:
            quietly("continue")
        finally:
            self.is_moving = False


def is_running() -> bool:
    return bool(gdb.selected_inferior().pid)


def show_users_frame() -> None:
    if users_frames():
        users_frames()[0].select()
        gdb.execute("frame")


def give_up(message: str, status: int) -> None:
    gdb.write(f"cuda-labs debug: {message}\n", gdb.STDERR)
    gdb.execute(f"quit {status}")


def set_breakpoints() -> None:
    for file, line in STOP["lines"]:
        try:
            location = f"'{file}':{line}"
            gdb.decode_line(location)
            if gdb.Breakpoint(location).pending:
                give_up(f"there is no code at line {line} of {file}", NOT_CHECKED)
        except gdb.error as error:
            give_up(f"cannot stop at {file}:{line}: {error}", NOT_CHECKED)


def missed() -> str:
    if STOP["time"] or STOP["kind"]:
        return "this run did not repeat the error, which may depend on chance; name its line with --at"
    chosen = [
        f"{name} ({','.join(map(str, STOP[name]))})" for name in ("thread", "block") if STOP[name][0] >= 0
    ]
    return f"the program has ended, and {' of '.join(chosen) or 'it'} never came to that line"


for setting in SETTINGS:
    quietly(setting)
set_breakpoints()
stepping = Stepping()
gdb.events.stop.connect(stepping.stopped)
gdb.frame_filters[OnlyUsersFrames.name] = OnlyUsersFrames()
for command in "next", "step", "until", "finish":
    gdb.execute(f"define hook-{command}\npython stepping.before_step()\nend")
gdb.execute("run")
if not is_running():
    give_up(missed(), PROGRAM_FAILED)
print("next, step, print NAME, info locals, backtrace, break LINE, continue and quit work as usual.")
