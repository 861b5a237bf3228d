"""A worker for Belfry. Copy this file: it needs Python 3.9 and only the standard library.

    worker = Worker(os.environ["BELFRY_SERVER"], os.environ["BELFRY_TOKEN"])

    @worker.handler("greet")
    def greet(run: Run) -> str:
        run.log.info("hello %s", run.params["name"])
        return "done"

    worker.run()

Each attempt has a thread. Python cannot interrupt one, so a long handler calls run.check() or run.sleep().
An `async def` handler has an event loop of its own in that thread, and is cancelled at its next `await`.
"""

from __future__ import annotations

import asyncio
import contextlib
import http.client
import inspect
import itertools
import json
import logging
import random
import re
import signal
import socket
import threading
import time
import traceback
import urllib.error
import urllib.request
from collections import deque
from collections.abc import Awaitable
from datetime import datetime
from typing import Any, Callable, Optional

Json = dict[str, Any]

_LINE_LIMIT = 16 << 10  # In characters. Belfry keeps no more of a line, an error or a result.
_ERROR_LIMIT = 60 << 10
_RESULT_LIMIT = 1 << 20
_BATCH = 400 << 10  # The bytes of lines in one call, which stays under the megabyte at which proxies often stop.
_BACKLOG = 1 << 20  # The bytes of lines that an attempt holds before logging waits.
_LOG_PATIENCE = 5.0  # If no node takes lines for this long, new ones are dropped and the handler goes on.
_POLL_WAIT = 20
_CALL_TIME = 10.0
_HAND_OVER_TIME = 3.0

_log = logging.getLogger("belfry")


class Permanent(Exception):
    """Raise it for a failure that a retry cannot mend."""


class Skip(Exception):
    """Raise it, with the reason, when there is nothing to do."""


class Stopped(BaseException):
    """Ends a handler that was told to stop. Like KeyboardInterrupt, it passes through `except Exception`."""


class Refused(Exception):
    """An answer that is no success. A proxy's has the status 0, since that says nothing about this worker."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Run:
    """One attempt, as its handler sees it."""

    def __init__(self, given: Json, output: _Output) -> None:
        self.params: Json = given["params"] or {}
        self.execution_id: str = given["execution_id"]
        self.idempotency_key: str = given["idempotency_key"]  # The same in every attempt.
        self.attempt: int = given["attempt"]
        self.scheduled_at = datetime.fromisoformat(given["scheduled_at"].replace("Z", "+00:00"))
        self.item: str = given["item"]
        self.shard: int = given["shard"]
        self.shards: int = given["shards"]
        self.upstream: list[Json] = given["upstream"] or []
        self.traceparent: str = given.get("traceparent", "")  # The attempt's span. Empty while tracing is off.
        self.stopped = threading.Event()  # Set by a cancel, a timeout, a lost lease or a shutdown.
        self.log = logging.Logger(given["handler"], logging.DEBUG)
        self.log.addHandler(output)
        self._output = output

    def progress(self, done: int, total: int) -> None:
        """Moves the execution's progress bar."""
        self._output.progress = {"done": int(done), "total": int(total)}

    def sleep(self, seconds: float) -> None:
        """Waits, and raises Stopped as soon as the attempt is to stop."""
        if self.stopped.wait(seconds):
            raise Stopped

    def check(self) -> None:
        """Raises Stopped if the attempt is to stop."""
        self.sleep(0)


Handler = Callable[[Run], object]


class _Output(logging.Handler):
    """What a handler has said, until a node has stored it."""

    def __init__(self, hurry: threading.Event) -> None:
        super().__init__()
        self.progress: Json = {}
        self._hurry = hurry
        self._changed = threading.Condition()
        self._lines: deque[tuple[Json, int]] = deque()  # Each with its size.
        self._numbers = itertools.count(1)
        self._held = 0
        self._dropped = 0

    def emit(self, record: logging.LogRecord) -> None:
        level = "ERROR" if record.levelno >= logging.ERROR else record.levelname.replace("WARNING", "WARN")
        try:
            text = self.format(record)
        except Exception:  # As with any logger, a wrong format must not fail the work.
            text = f"{record.msg!r} {record.args!r}"
        with self._changed:
            if self._changed.wait_for(lambda: self._held < _BACKLOG, 0 if self._dropped else _LOG_PATIENCE):
                self._own_up()
                self._append(level, text[:_LINE_LIMIT])
            else:
                self._dropped += 1

    def _own_up(self) -> None:
        if self._dropped:
            self._append("WARN", f"… [{self._dropped} lines dropped: no node took them in time]")
            self._dropped = 0

    def _append(self, level: str, text: str) -> None:
        line = {"number": next(self._numbers), "level": level, "text": text}
        size = len(_encode(line))
        self._lines.append((line, size))
        self._held += size
        if self._held > _BATCH:
            self._hurry.set()

    def report(self, room: int) -> tuple[Json, int]:
        """Gives the progress and the oldest lines, which stay until they are stored, and the room that is left."""
        lines = []
        with self._changed:
            for line, size in self._lines:
                if room <= 0:
                    break
                lines.append(line)
                room -= size
        return {"lines": lines, **self.progress}, room

    def stored(self, report: Json) -> None:
        with self._changed:
            for _ in report["lines"]:
                self._held -= self._lines.popleft()[1]
            self._changed.notify_all()
            if report["lines"] and self._lines:
                self._hurry.set()

    def fits_in_one_call(self, wait: float) -> bool:
        with self._changed:
            self._own_up()
            return self._changed.wait_for(lambda: self._held <= _BATCH, wait)


class _Attempt:
    """A run, from when it arrives until its finish has been answered."""

    def __init__(self, given: Json, worker_id: str, hurry: threading.Event) -> None:
        self.token: str = given["token"]
        self.handler: str = given["handler"]
        self.timeout: float = given["timeout_ms"] / 1000 or float("inf")
        self.worker_id = worker_id
        self.output = _Output(hurry)
        self.run = Run(given, self.output)
        self.began = self.renewed = time.monotonic()
        self.lost = False

    def lose(self) -> None:
        self.lost = True
        self.run.stopped.set()

    async def _awaited(self, work: Awaitable[object]) -> object:
        task = asyncio.ensure_future(work)
        while not task.done() and not self.run.stopped.is_set():
            await asyncio.wait([task], timeout=0.1)
        task.cancel()
        return await task

    def call(self, handler: Handler) -> Json:
        ending: Json = {"status": "SUCCESS"}
        try:
            result = handler(self.run)
            if inspect.isawaitable(result):
                result = asyncio.run(self._awaited(result))
            if inspect.isgenerator(result) or inspect.isasyncgen(result):
                raise Permanent("the handler gave a generator, whose code has not run: return a list instead")
            if result is not None:
                text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, default=str)
                ending["result"] = text[:_RESULT_LIMIT]
        except Skip as skip:
            ending = {"status": "SKIPPED", "error": str(skip)[:_ERROR_LIMIT]}
        except BaseException as error:  # Even sys.exit() must end the attempt, and not only its thread.
            text = f"{type(error).__name__}: {error}\n\n{traceback.format_exc()}"
            ending = {"status": "FAILED", "error": text[:_ERROR_LIMIT], "permanent": isinstance(error, Permanent)}
        if self.run.stopped.is_set():  # One that gives up quietly looks just like one that finished.
            ending = {"status": "CANCELLED"}
        return {**ending, "duration_ms": int((time.monotonic() - self.began) * 1000)}


class Worker:
    """Serves handlers. The server is the portal's address, or several with commas between.

    At SIGTERM, running work has `grace` seconds before it is handed over. While no node answers, handlers carry on,
    unless `stop_when_cut_off` is set: the worker cannot tell being cut off from an outage of all nodes.
    """

    def __init__(
        self, server: str, token: str, *, name: str = "", labels: Optional[dict[str, str]] = None,
        concurrency: int = 4, grace: float = 25, stop_when_cut_off: bool = False,
    ) -> None:
        self._servers = [address.strip().rstrip("/").removesuffix("/api/v1") for address in server.split(",")]
        if not all(address.startswith(("http://", "https://")) for address in self._servers):
            raise ValueError("the server must be the portal's address, such as https://belfry.example.com")
        if not re.fullmatch(r"[!-~]+", token.strip()) or concurrency < 1:
            raise ValueError("a worker needs an API token, and a concurrency of at least 1")
        self._headers = {"Authorization": "Bearer " + token.strip(), "Content-Type": "application/json"}
        self._transport = _Transport()
        self._opener = urllib.request.build_opener(_NoRedirects, self._transport)
        self._turn = 0
        self._registration: Json = {
            "name": name or socket.gethostname(), "labels": labels or {}, "concurrency": concurrency, "handlers": [],
        }
        self._handlers: dict[str, Handler] = {}
        self._concurrency, self._grace, self._stop_when_cut_off = concurrency, grace, stop_when_cut_off
        self._id, self._lease = "", _CALL_TIME
        self._attempts: list[_Attempt] = []
        self._changed = threading.Condition()  # It guards the attempts.
        self._hurry = threading.Event()
        self._beat_until = 0.0
        self._last_trouble = ""
        self._forbidden_since: Optional[float] = None
        self._stopping = self._stopped = False  # They are no events, since a signal handler must take no lock.
        self._fatal: Optional[BaseException] = None

    def handler(self, key: str, description: str = "", schema: Optional[Json] = None) -> Callable[[Handler], Handler]:
        """Registers a function under a key. The JSON Schema of its params gives the job's form its fields."""

        def register(function: Handler) -> Handler:
            self._handlers[key] = function
            announced: Json = {"key": key, "description": description}
            if schema is not None:
                announced["params_schema"] = schema
            self._registration["handlers"].append(announced)
            return function

        return register

    def stop(self) -> None:
        """Has run() finish or hand over what is running, and return."""
        self._stopping = True

    def run(self) -> None:
        """Works until stop(), or until SIGTERM or SIGINT if this is the main thread. Raises Refused if not let in."""
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGTERM, signal.SIGINT):
                signal.signal(number, self._on_signal)
        for loop in (self._take_work, self._beat):
            threading.Thread(target=self._guard, args=(loop,), daemon=True).start()
        while not self._stopping:
            time.sleep(0.1)
        self._transport.hang_up_poll()
        if self._fatal is None:
            self._await_idle(self._grace)
        for attempt in self._current():
            attempt.run.stopped.set()
        # With no goodbye the leases are left to lapse, since a job's lock must outlast a handler that is still running.
        if self._await_idle(_HAND_OVER_TIME) and self._id:
            self._try(f"/{self._id}", None, 1)
        self._stopped = True
        if self._fatal is not None:
            raise self._fatal

    def _on_signal(self, number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # A second signal stops the process at once.
        self.stop()

    def _guard(self, loop: Callable[[], None]) -> None:
        try:
            loop()
        except Exception as error:
            self._die(error)

    def _die(self, error: BaseException) -> None:
        self._fatal = error
        for attempt in self._current():
            attempt.lose()
        self.stop()

    def _current(self) -> list[_Attempt]:
        with self._changed:
            return list(self._attempts)

    def _await_idle(self, seconds: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not self._attempts, seconds)

    def _register(self) -> None:
        refusals = 0
        while not self._stopping:
            welcome = self._try("", self._registration, _CALL_TIME)
            if not isinstance(welcome, Refused):
                self._id, self._lease = welcome["id"], _seconds(welcome["lease"])
                for warning in welcome.get("warnings", []):
                    _log.warning("%s", warning)
                return
            refusals += 400 <= welcome.status < 500 and welcome.status != 429
            if refusals > len(self._servers):
                raise welcome
            _pause()

    def _take_work(self) -> None:
        self._register()
        while not self._stopping:
            with self._changed:
                self._changed.wait_for(lambda: len(self._attempts) < self._concurrency)
                poll = {"wait": f"{_POLL_WAIT}s", "max": self._concurrency - len(self._attempts)}
            if self._stopping:
                return
            answer = self._try(f"/{self._id}/poll", poll, _POLL_WAIT + _CALL_TIME)
            if isinstance(answer, Refused) or self._stopping:
                # Heartbeats that do not name the attempts of this answer show the nodes that they never began.
                self._beat_until = time.monotonic() + self._lease
                _pause()
                if isinstance(answer, Refused) and answer.status == 404:
                    self._register()
                continue
            for given in answer["items"]:
                attempt = _Attempt(given, self._id, self._hurry)
                with self._changed:
                    self._attempts.append(attempt)
                threading.Thread(target=self._make, args=(attempt,), daemon=True).start()

    def _make(self, attempt: _Attempt) -> None:
        try:
            self._finish(attempt, attempt.call(self._handlers[attempt.handler]))
        finally:
            with self._changed:
                self._attempts.remove(attempt)
                self._changed.notify_all()

    def _finish(self, attempt: _Attempt, ending: Json) -> None:
        """Sends an ending until a node has answered, however long the nodes are away. Heartbeats go on meanwhile."""
        while not attempt.lost and not self._stopped:
            if not attempt.output.fits_in_one_call(wait=1):
                continue
            report, _ = attempt.output.report(2 * _BATCH)
            body = {"token": attempt.token, **report, **ending}
            answer = self._try(f"/{attempt.worker_id}/finish", body, _CALL_TIME)
            if not isinstance(answer, Refused) or answer.status in (400, 404, 409, 422):
                return
            if answer.status == 413:
                error = "the result is larger than a proxy in front of Belfry accepts"
                ending = {"status": "FAILED", "error": error, "permanent": True, "lines": []}
            _pause()

    def _beat(self) -> None:
        """Renews leases from a thread of its own, so that a handler may block for as long as it likes."""
        room = _BATCH
        while not self._stopped:
            self._hurry.wait(min(self._lease / 5, 0.5))
            self._hurry.clear()
            attempts = self._current()
            for attempt in attempts:
                if time.monotonic() - attempt.began > attempt.timeout:
                    attempt.run.stopped.set()
                if self._stop_when_cut_off and time.monotonic() - attempt.renewed > self._lease / 2:
                    attempt.lose()
            if attempts or time.monotonic() < self._beat_until:
                # If it is the lines that cannot be stored, every other heartbeat still renews the leases.
                room = _BATCH if self._beat_once(attempts, room) or room == 0 else 0

    def _beat_once(self, attempts: list[_Attempt], room: int) -> bool:
        worker_id, sent_at, reports = self._id, time.monotonic(), {}
        for attempt in random.sample(attempts, len(attempts)):  # No attempt always comes last for the room.
            report, room = attempt.output.report(room)
            reports[attempt.token] = {"token": attempt.token, **report}
        orders = self._try(f"/{worker_id}/heartbeat", {"attempts": list(reports.values())}, max(self._lease / 4, 1))
        for attempt in attempts:
            if not isinstance(orders, Refused):
                attempt.renewed = sent_at
                attempt.output.stored(reports[attempt.token])
                if orders.get("causes", {}).get(attempt.token) == "lost":
                    attempt.lose()
                elif attempt.token in orders["cancel"]:
                    attempt.run.stopped.set()
            elif orders.status == 404 and attempt.worker_id == worker_id:
                attempt.lose()
        return not isinstance(orders, Refused)

    def _try(self, path: str, body: Optional[Json], timeout: float) -> Json | Refused:
        """Makes one call, which is a DELETE if it has no body. After a failure the next goes to another server."""
        turn = self._turn
        url = self._servers[turn % len(self._servers)] + "/api/v1/workers" + path
        data, method = (None, "DELETE") if body is None else (_encode(body), "POST")
        try:
            request = urllib.request.Request(url, data, self._headers, method=method)
            with self._opener.open(request, timeout=timeout) as response:
                answer: Json = json.loads(b"{}" if response.status == 204 else response.read())
            self._last_trouble, self._forbidden_since = "", None
            return answer
        except urllib.error.HTTPError as error:
            refused = _refusal(error)
        except (OSError, ValueError, http.client.HTTPException) as error:
            refused = Refused(0, str(error))
        self._turn = turn + 1
        if str(refused) != self._last_trouble and not (self._stopping and path.endswith("/poll")):
            self._last_trouble = str(refused)
            _log.warning("calling %s failed: %s", url, refused)
        if self._is_shut_out(refused):
            self._die(refused)
        return refused

    def _is_shut_out(self, refused: Refused) -> bool:
        """One 403 may only be a read-only node's. Nothing else for most of a lease means the permission is gone."""
        if refused.status != 403:
            self._forbidden_since = None
            return refused.status == 401
        since = self._forbidden_since = self._forbidden_since or time.monotonic()
        return time.monotonic() - since > self._lease * 4 / 5


class _Transport(urllib.request.HTTPHandler, urllib.request.HTTPSHandler):
    """Can end a waiting poll, which would otherwise be given the very work that the worker hands over."""

    _poll: Optional[http.client.HTTPConnection] = None

    def do_open(self, http_class: Any, req: urllib.request.Request, **options: Any) -> http.client.HTTPResponse:
        def connect(*arguments: Any, **keywords: Any) -> Any:
            connection = http_class(*arguments, **keywords)
            if req.full_url.endswith("/poll"):
                self._poll = connection
            return connection

        return super().do_open(connect, req, **options)

    def hang_up_poll(self) -> None:
        waiting = self._poll.sock if self._poll else None
        if waiting:
            with contextlib.suppress(OSError):  # It has just ended by itself.
                waiting.shutdown(socket.SHUT_RDWR)


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """Following one would turn the POST into a GET, and could take the token elsewhere."""

    def redirect_request(self, *_args: object, **_keywords: object) -> None:
        return None


def _refusal(error: urllib.error.HTTPError) -> Refused:
    with error:
        if not error.headers.get("Content-Type", "").startswith("application/problem+json"):
            return Refused(413 if error.code == 413 else 0, f"{error.code} {error.reason}")
        try:
            return Refused(error.code, f"{error.code} {json.loads(error.read()).get('detail')}")
        except (OSError, ValueError, http.client.HTTPException):
            return Refused(error.code, f"{error.code} {error.reason}")


def _encode(value: Json) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def _seconds(duration: str) -> float:
    units = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
    return sum(float(number) * units[unit] for number, unit in re.findall(r"([\d.]+)(ms|[smhd])", duration))


def _pause() -> None:
    """Its length varies, so that a thousand workers do not come back at once."""
    time.sleep(random.uniform(0.2, 0.6))
