"""From a launch that is wrong on the grader's data to the thread that wrote its first wrong value."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ..handin.program import Program
from ..handin.recipe import setting
from ..handin.recorded import Observation, observe
from ..handin.self_report import reported_failure
from ..judge.clues import LaunchClue
from ..judge.rubric import Rubric
from ..trace.question import Byte, Question
from .story import Story, Tracer

OWN_LINES = 3


def follow(clue: LaunchClue) -> Story:
    run, wrong = clue.run, clue.value
    story = Story(kernels=list(clue.kernels), blames_host=not wrong)
    if not wrong:
        return story

    def start(program: Program, variables: Mapping[str, str]) -> object:
        return program.run(run.values, program.build(run.values).folder, variables)

    trial = wrong.outcome.trial
    story.can_be_repeated = trial.arguments.items() <= trial.first.values.items()
    tracer = Tracer(run.program, run.values, run.plan, start, (trial,))
    byte = Byte(wrong.buffer.number, wrong.offset, trial.last.number, trial.first.number)
    trace = tracer.trace(Question(byte))
    # The judge may number the buffers otherwise, if they share an allocation.
    if trace.store and not wrong.outcome.content(wrong.buffer).startswith(
        trace.store.raw, trace.store.offset
    ):
        return story
    story.tell(trace, wrong.side)
    story.tell_who_made_it(trace, tracer, wrong.side)
    return story


def with_its_own_test(run: Observation, rubric: Rubric) -> Observation:
    """The same run, with the macros that turn that test on, if the sources ask for them."""
    experiment = rubric.assignment.description.get("sweep", {}).get("experiment", {})
    macros = [name for name in experiment.get("defines", []) if name in run.program.handin.code]
    if not macros:
        return run
    recipe = run.program.recipe
    constants = f"{recipe.constants or ''} {setting(dict.fromkeys(macros, 1))}"
    testing = replace(run.program, recipe=replace(recipe, constants=constants))
    return observe(testing, replace(run.plan, check=0), **run.values)


def own_verdict(run: Observation, command: str) -> str:
    """The command is given only if it shows the failure."""
    printed = run.finished.stdout + run.finished.stderr
    if run.fails_its_own_test:
        lines = list(filter(str.strip, printed.splitlines()))[-OWN_LINES:]
        if (failure := reported_failure(printed)) and failure not in map(str.strip, lines):
            lines.insert(0, failure)
        ending = [f"It {run.finished.problem}."] if not failure else []
        return "\n".join(
            ["Its own test shows it:", f"$ {command}", *(f"  {line[:200]}" for line in lines), *ending]
        )
    if run.record.is_sample or run.finished.stopped or not printed.strip():
        return ""
    last = printed.strip().splitlines()[-1][:200]
    return f"Its own data do not show this, so only the review repeats it. It ends by printing {last!r}."
