"""The grader's processes: however one of them ends, the run goes on or ends too."""

import contextlib
import os
import signal
import sys
import time
from unittest import mock

from cuda_labs.child import run_child
from cuda_labs.course import workers
from cuda_labs.course.workers import Crash, in_workers
from cuda_labs.errors import Failure
from programs import ProgramTest


class Workers(ProgramTest):
    def setUp(self):
        super().setUp()
        # As in main.py. The alarm turns a hang into a failure.
        for number, handler in (signal.SIGTERM, lambda *_: sys.exit(143)), (signal.SIGALRM, self.hung):
            self.addCleanup(signal.signal, number, signal.signal(number, handler))
        signal.alarm(280)
        self.addCleanup(signal.alarm, 0)

    def hung(self, *_):
        self.fail("it hangs")

    def test_a_worker_that_is_killed_costs_only_its_own_answer(self):
        def work(number):
            if number % 3 == 1:
                os.kill(os.getpid(), signal.SIGKILL if number % 2 else signal.SIGTERM)
            if number % 3 == 2:  # in the middle of its answer, or before, or after
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                signal.setitimer(signal.ITIMER_REAL, number * 5e-5)
            return bytes([number]) * 1_000_000

        answers = dict(in_workers(work, range(120), 4))
        self.assertEqual(sorted(answers), list(range(120)))
        for number, answer in answers.items():
            whole, crashed = answer == bytes([number]) * 1_000_000, isinstance(answer, Crash)
            self.assertTrue([whole, crashed, whole or crashed][number % 3], number)

    def test_ending_early_leaves_no_worker_at_whatever_moment(self):
        for turn in range(60):
            with contextlib.closing(in_workers(time.sleep, [turn * 1e-4, 0, 600, 600, 600], 4)) as answers:
                next(answers)
            self.assertEqual(workers.multiprocessing.active_children(), [])

    def test_a_worker_that_will_not_end_is_killed(self):
        os.mkfifo(self.dir / "deaf")

        def work(is_deaf):
            if is_deaf:
                signal.signal(signal.SIGTERM, signal.SIG_IGN)
                self.write("deaf", "")
                time.sleep(600)
            return self.read("deaf")

        answers = in_workers(work, [True, False], 2)
        next(answers)
        with mock.patch.object(workers, "SECONDS_TO_TIDY_UP", 0.1):
            answers.close()
        self.assertEqual(workers.multiprocessing.active_children(), [])

    def test_a_failure_ends_the_others_with_their_programs(self):
        os.mkfifo(self.dir / "started")

        def work(is_program):
            if is_program:
                run_child(["sh", "-c", "sleep 1; echo $$ > started; exec sleep 600"], cwd=self.dir)
            raise Failure(self.read("started"))

        with self.assertRaises(Failure) as caught:
            list(in_workers(work, [True, False], 2))
        self.assertRaises(ProcessLookupError, os.kill, int(str(caught.exception)), 0)

    def test_a_fault_in_our_code_is_no_answer(self):
        answers = dict(in_workers(lambda number: 1 / number, [0, 2], 1))
        self.assertEqual((answers[0].reason, answers[2]), ("the grader failed (ZeroDivisionError)", 0.5))
        self.assertIn("test_workers.py", answers[0].traceback)
