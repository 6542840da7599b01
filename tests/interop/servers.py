"""Real gridpath servers on loopback, and the shipped proxy configs in front of them."""

import csv
import json
import re
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from processes import GRIDPATH, ROOT, http_get, reserved_address, run, started, wait_until


class Server:
    """A `gridpath serve`, which lives until `stack` closes."""

    def __init__(self, stack: ExitStack, *flags: str | Path) -> None:
        self.address = stack.enter_context(reserved_address())
        self.metrics_address = stack.enter_context(reserved_address())
        self._stack = stack
        self._flags = ("--listen", self.address, "--metrics-listen", self.metrics_address, *flags)
        self._log = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "log"
        self.start()

    def start(self) -> None:
        """Starts it, or starts it again at the same address."""
        with self._log.open("w") as log:
            serve = started(GRIDPATH, "serve", *self._flags, stderr=log)
            self.process = self._stack.enter_context(serve)
        wait_until(lambda: self.metrics() or self.process.poll() is not None, "the server")
        if self.process.poll() is not None:
            raise RuntimeError(f"the server did not start:\n{self._log.read_text()}")
        wait_until(lambda: "listening" in self._log.read_text(), "the server to listen")

    def log(self) -> str:
        return self._log.read_text()

    def metrics(self) -> str:
        return http_get(f"http://{self.metrics_address}/metrics")

    def jobs_done(self) -> int:
        """How many jobs it has answered since it last started."""
        counts = re.findall(r"^gridpath_jobs_total\{.*\} (\d+)", self.metrics(), re.MULTILINE)
        return sum(map(int, counts))

    def jobs_held(self) -> int:
        """How many jobs are running or queued."""
        method = "gridpath.v1.Solver/GetServerInfo"
        info: dict[str, Any] = json.loads(run("grpcurl", "-plaintext", self.address, method))
        return int(info.get("runningJobs", 0)) + int(info.get("queuedJobs", 0))


class Proxy:
    """HAProxy with examples/deploy/haproxy.cfg, changed only in its addresses."""

    def __init__(self, stack: ExitStack, replicas: list[Server]) -> None:
        self.address = stack.enter_context(reserved_address())
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self._stats = folder / "stats"

        config = (ROOT / "examples/deploy/haproxy.cfg").read_text()
        config = config.replace("127.0.0.1:50050", self.address)
        config = config.replace("\nglobal\n", f"\nglobal\n    stats socket {self._stats}\n")
        config = re.sub(r"^ +server .*\n", "", config, flags=re.MULTILINE)
        config += "".join(f"    server {r.address} {r.address}\n" for r in replicas)
        (folder / "haproxy.cfg").write_text(config)

        haproxy = started("haproxy", "-db", "-f", folder / "haproxy.cfg", stdout=subprocess.DEVNULL)
        self.process = stack.enter_context(haproxy)
        wait_until(lambda: all(map(self.finds_healthy, replicas)), "HAProxy's health checks")

    def finds_healthy(self, replica: Server) -> bool:
        """Whether the replica's latest health check passed."""
        try:
            with socket.socket(socket.AF_UNIX) as stats:
                stats.connect(str(self._stats))
                stats.sendall(b"show stat\n")
                rows = list(csv.DictReader(stats.makefile()))
        except OSError:
            return False
        return any(r["svname"] == replica.address and "L7OK" in r["check_status"] for r in rows)


class Nginx:
    """nginx with examples/deploy/nginx.conf, changed in its addresses and `without` a directive."""

    def __init__(self, stack: ExitStack, replicas: list[Server], without: str = "") -> None:
        self.address = stack.enter_context(reserved_address())
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))

        config = (ROOT / "examples/deploy/nginx.conf").read_text()
        config = config.replace("127.0.0.1:50050", self.address)
        for directive in filter(None, ["server 127", without]):
            config = re.sub(rf"^ +{directive}.*\n", "", config, flags=re.MULTILINE)
        servers = "".join(f"server {replica.address};" for replica in replicas)
        (folder / "nginx.conf").write_text(config.replace("least_conn;", f"least_conn; {servers}"))

        flags = ["-p", str(folder), "-c", "nginx.conf", "-e", "stderr", "-g", "daemon off;"]
        stack.enter_context(started("nginx", *flags))
        wait_until((folder / "nginx.pid").exists, "nginx")
