"""A local HTTP server that serves files with cache validators, and injects faults."""

import hashlib
import threading
import time
from collections import defaultdict, deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

LAST_MODIFIED = "Wed, 06 Jan 2021 00:00:00 GMT"


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.settings = {
            "pdb_url": f"{self.url}/{{id}}.cif.gz",
            "alphafold_url": f"{self.url}/api/{{id}}",
            "holdings_url": f"{self.url}/holdings.json.gz",
            "obsolete_url": f"{self.url}/removed.json.gz",
            "requests_per_second": 1000,
            "back_off": 0.01,
        }
        self.reset()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def reset(self):
        self.files = {}
        self.faults = defaultdict(deque)  # by path: the faults to inject, one for each request
        self.log = []  # of (path, status)
        self.request_times = []
        self.has_etags = True
        self.missing_status = 404

    def pop_log(self):
        log = self.log
        self.log = []
        return log


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        provider = self.server
        path = self.path.partition("?")[0]
        provider.request_times.append(time.monotonic())
        fault = provider.faults[path].popleft() if provider.faults[path] else None
        with suppress(ConnectionError):
            self._respond(provider, path, fault)

    def _respond(self, provider, path, fault):
        body = provider.files.get(path)
        etag = f'"{hashlib.sha256(body or b"").hexdigest()}"'
        validators = {"Last-Modified": LAST_MODIFIED} | ({"ETag": etag} if provider.has_etags else {})
        is_fresh = self.headers["If-None-Match"] == etag if provider.has_etags else self.headers["If-Modified-Since"]
        if fault in ("timeout", "disconnect"):
            provider.log.append((path, fault))
            time.sleep(2 if fault == "timeout" else 0)
        elif isinstance(fault, int):
            self._send(path, fault, b"<html>Sorry</html>", {"Retry-After": "1"} if fault == 429 else {})
        elif fault == "html":
            self._send(path, 200, b"<!DOCTYPE html><html>Down for maintenance</html>", {})
        elif fault == "truncated":
            self._send(path, 200, body[: len(body) // 2], {"Content-Length": len(body)})
        elif fault == "truncated without length":
            self._send(path, 200, body[: len(body) // 2], {"Content-Length": None})
        elif fault == "encoded":
            self._send(path, 200, body, {"Content-Encoding": "gzip"})
        elif body is None:
            self._send(path, provider.missing_status, b"<html>Not found</html>", {})
        else:
            self._send(path, *((304, b"") if is_fresh else (200, body)), validators)

    def _send(self, path, status, body, headers):
        self.server.log.append((path, status))
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)
