"""The MQTT tutorial, against a real broker on a loopback port, and through a proxy that breaks it."""

import selectors
import shutil
import socket
import socketserver
import subprocess
import threading
import time
from contextlib import suppress

import pytest

import fcce
from tests.runner.systems import EXAMPLES, typed

MOSQUITTO = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")
SPECIFICATION, ADAPTER = EXAMPLES / "mqtt_broker.stl", f"{EXAMPLES / 'mqtt_adapter.py'}:Broker"
pytestmark = pytest.mark.skipif(not MOSQUITTO, reason="needs mosquitto")


@pytest.fixture
def broker(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        address = spare.getsockname()
    settings = tmp_path / "mosquitto.conf"
    settings.write_text(f"listener {address[1]} 127.0.0.1\nallow_anonymous true\n")
    with subprocess.Popen([MOSQUITTO, "-c", settings], stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any("running" in line for line in process.stderr)
            threading.Thread(target=process.stderr.read, daemon=True).start()
            monkeypatch.setenv("MQTT_PORT", str(address[1]))
            yield address
        finally:
            process.terminate()


class Proxy(socketserver.BaseRequestHandler):
    def handle(self):
        fault, began = self.server.fault, time.monotonic()
        with socket.create_connection(self.server.broker) as far, selectors.DefaultSelector() as selector:
            selector.register(self.request, selectors.EVENT_READ, far)
            selector.register(far, selectors.EVENT_READ, self.request)
            with suppress(ConnectionError):
                while not (fault == "closes early" and time.monotonic() > began + 0.2):
                    if not all(self.relay(key, far, selector) for key, _ in selector.select(0.05)):
                        return

    def relay(self, key, far, selector):
        data = key.fileobj.recv(4096)
        if not data and key.fileobj is far and self.server.fault == "never closes":
            return selector.unregister(far)
        if data[:1] == b"\x32" and key.fileobj is far and self.server.fault == "cuts a payload":
            data = data[:-4] + b"\0\0\0" + data[-1:]
        key.data.sendall(data)
        return data


def test_the_broker_passes(broker, cli, tmp_path):
    suite = tmp_path / "mqtt.json"
    assert cli("gen", SPECIFICATION, "--criterion", "all-declared-transitions", "-o", suite).code == 0
    result = cli("run", SPECIFICATION, suite, "--adapter", ADAPTER, "--fail-under", 100)
    assert result.code == 0, result.out


@pytest.mark.parametrize(
    ("fault", "plan", "told"),
    [
        ("closes early", "accept_briefly expire", "cannot have expired"),
        ("never closes", "accept_briefly expire", "was due"),
        ("cuts a payload", "accept greet enlist pass_on", "does not allow !subscriber.deliver"),
    ],
)
def test_a_broken_broker_fails(broker, monkeypatch, fault, plan, told):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Proxy) as proxy:
        proxy.fault, proxy.broker = fault, broker
        monkeypatch.setenv("MQTT_PORT", str(proxy.server_address[1]))
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        try:
            options = {"adapter": ADAPTER, "criteria": "all-declared-transitions", "shrink_time": 0}
            (test,) = fcce.run(fcce.load(SPECIFICATION), typed(plan), **options).tests
        finally:
            proxy.shutdown()
    assert (test.verdict, told in test.reason) == ("failed", True), test.explanation()
