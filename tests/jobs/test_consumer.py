import psycopg
import pytest
from procrastinate import Blueprint
from procrastinate.exceptions import ConnectorException
from procrastinate.manager import JobManager

from pipeline.jobs.consumer import Consumer
from pipeline.store.jobs import job_queue


@pytest.fixture
def consumer(database):
    """A consumer with one queued job, whose task does nothing."""
    blueprint = Blueprint()

    @blueprint.task(name=job_queue.ANALYSE_TASK)
    async def do_nothing(**_arguments):
        pass

    with database.engine.begin() as connection:
        job_queue.enqueue_chains(connection, job_queue.AnalysisJob(["a_A"], [1], 1), 0)
    return Consumer(blueprint, job_queue.CHAIN_QUEUE, 1, None)


async def raise_outage(*_arguments, **_options):
    raise ConnectorException from psycopg.OperationalError("the server has gone")


def test_an_outage_during_shutdown_logs_no_traceback(database, consumer, monkeypatch, caplog):
    monkeypatch.setattr(JobManager, "unregister_worker", raise_outage)
    consumer.run(database.engine, until_empty=True)
    assert [record.message for record in caplog.records if record.name == "asyncio"] == []


def test_a_worker_that_cannot_finish_a_job_stops(database, consumer, monkeypatch):
    monkeypatch.setattr(JobManager, "finish_job", raise_outage)
    with pytest.raises(psycopg.OperationalError, match="the server has gone"):
        consumer.run(database.engine, until_empty=True)
