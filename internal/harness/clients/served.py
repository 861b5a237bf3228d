"""The handlers with which the tests of cmd/belfry try the Python worker. Served.java has the same."""

import asyncio
import os
import time

from belfry_worker import Permanent, Run, Skip, Worker

worker = Worker(
    os.environ["BELFRY_SERVER"], os.environ["BELFRY_TOKEN"], name="client", labels={"kind": "copied"}, grace=1,
    stop_when_cut_off="STOP_WHEN_CUT_OFF" in os.environ,
)


@worker.handler("client.echo", "Echo", {"type": "object", "properties": {"text": {"type": "string"}}})
def echo(run: Run) -> object:
    run.log.warning("%s", run.params["text"])
    run.progress(3, 4)
    return run.params


@worker.handler("client.span")
def span(run: Run) -> str:
    return run.traceparent


@worker.handler("client.end")
def end(run: Run) -> None:
    raise {"skip": Skip, "permanent": Permanent}.get(run.params["how"], RuntimeError)(f"原因 {run.attempt}")


@worker.handler("client.flood")
def flood(run: Run) -> None:
    for number in range(1, 1501):
        run.log.info("%d %s", number, "行" * 200)


@worker.handler("client.blanks")
def blanks(run: Run) -> None:
    for _ in range(11_000):
        run.log.info("")


@worker.handler("client.later")
async def later(run: Run) -> object:
    run.log.info("awaiting")
    await asyncio.sleep(run.params["seconds"])
    if run.params["fail"]:
        raise Permanent("failed later")
    return [1, 2]


@worker.handler("client.wait")
def wait(run: Run) -> None:
    """Logs a line whenever the file "say" appears, until one with the execution's id does."""
    print("started", run.execution_id, run.attempt, flush=True)
    run.log.info("waiting")
    try:
        while not os.path.exists(run.execution_id):
            if os.path.exists("say"):
                os.remove("say")
                run.log.info("said")
                print("said", flush=True)
            time.sleep(0.02)
            run.check()
    finally:
        print("stopped" if run.stopped.is_set() else "finished", run.execution_id, run.attempt, flush=True)


worker.run()
