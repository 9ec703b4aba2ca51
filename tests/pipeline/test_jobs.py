from graphlib import TopologicalSorter

from hypothesis import given, settings
from hypothesis import strategies as st
from tiny_study import tiny

from biaslearn.pipeline import resources
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.jobs import pack
from biaslearn.pipeline.kinds import kind_of
from biaslearn.pipeline.plan import make_plan


@st.composite
def batch_lists(draw):
    """Batches that need earlier ones, of their own label or of one before it."""
    batches = []
    for index, label in enumerate(sorted(draw(st.text("abcd", min_size=1, max_size=14)))):
        needs = draw(st.lists(st.sampled_from(batches), max_size=2)) if batches else []
        seconds = draw(st.sampled_from([0, 0.1, 1, 5, 40]))
        batches.append(Batch({"index": index}, "", label, seconds, tuple(needs)))
    return batches


@settings(max_examples=100)
@given(batch_lists(), st.sampled_from([0.01, 3, 60]), st.sampled_from([0, 2, 30]))
def test_each_batch_runs_once_after_its_needs_and_no_job_is_short(batches, seconds, shortest):
    jobs = pack(batches + batches[:1], seconds, shortest)
    done = []
    for name in TopologicalSorter({name: job.needs for name, job in jobs.items()}).static_order():
        for batch in jobs[name].batches:
            assert all(need in done for need in batch.needs)
            done.append(batch)
    assert sorted(batch.key for batch in done) == sorted(batch.key for batch in batches)
    assert len(jobs) == 1 or min(job.seconds for job in jobs.values()) >= shortest


def test_job_seconds_sets_the_number_of_jobs():
    batches = [Batch({"index": index}, "", "a", 2) for index in range(60)]
    assert [job.seconds for job in pack(batches, 30).values()] == [30] * 4
    assert len(pack(batches, 1e-300)) == 60


def test_a_retry_asks_for_twice_the_memory_and_time():
    config = tiny()
    plan = make_plan(config)
    for step in plan.steps:
        memory = [resources.memory_mb(config, plan, step, attempt) for attempt in (1, 2, 3)]
        minutes = [resources.minutes(plan, step, attempt) for attempt in (1, 2, 3)]
        for first, second, third in memory, minutes:
            assert (second, third) == (2 * first, 4 * first)


def test_time_follows_the_job_and_memory_follows_the_kinds_hint(monkeypatch):
    config = tiny()
    plan = make_plan(config)
    step = plan.steps[0]
    plain = resources.memory_mb(config, plan, step, 1)
    monkeypatch.setattr(kind_of(config), "memory_mb", lambda config: 3000, raising=False)
    assert resources.memory_mb(config, plan, step, 1) == plain + 3000

    long = make_plan(tiny(training={"max_epochs": 10**7, "patience": 10**7}))
    assert resources.minutes(long, long.steps[0], 1) > 2 * long.jobs[long.steps[0]].seconds / 60 > 1
