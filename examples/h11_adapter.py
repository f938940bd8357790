"""An HTTP server built on h11, behind an adapter for http_server.stl. Bytes go in and out; no socket does."""

from collections import deque

import h11

METHODS = {"get": "GET", "head": "HEAD", "post": "POST", "post_expecting": "POST"}
VERSIONS = {"http10": "HTTP/1.0", "http11": "HTTP/1.1"}
FLAWS = {
    "bad_request_line": b"GET/\r\nHost: example\r\n\r\n",
    "no_host": b"GET / HTTP/1.1\r\n\r\n",
    "space_before_colon": b"GET / HTTP/1.1\r\nHost : example\r\n\r\n",
    "conflicting_lengths": b"POST / HTTP/1.1\r\nHost: example\r\nContent-Length: 1, 2\r\n\r\n",
}
BODY = b"hello"


def request_bytes(m, v, close):
    lines = [f"{METHODS[m]} / {VERSIONS[v]}", "Host: example"]
    lines += [f"Content-Length: {len(BODY)}"] * (METHODS[m] == "POST")
    lines += ["Expect: 100-continue"] * (m == "post_expecting") + ["Connection: close"] * close
    return "\r\n".join([*lines, "", ""]).encode()


class Server:
    # The three operations of an adapter.

    def reset(self):
        self.connection = h11.Connection(h11.SERVER)
        self.outputs = deque()

    def send(self, message):
        parameters = message["parameters"]
        match message["interaction"]:
            case "request":
                self.arrive(request_bytes(**parameters))
            case "request_body":
                self.arrive(BODY)
            case "malformed":
                self.arrive(FLAWS[parameters["f"]])
            case "hang_up":
                self.arrive(b"")
            case "answer":
                self.answer(**parameters)

    def receive(self, timeout):
        return self.outputs.popleft() if self.outputs else None

    # The server.

    def arrive(self, data):
        self.connection.receive_data(data)
        if self.connection.their_state is not h11.MUST_CLOSE:
            self.read()

    def read(self):
        try:
            while (event := self.connection.next_event()) not in (h11.NEED_DATA, h11.PAUSED):
                match event:
                    case h11.Request():
                        self.method = event.method.decode().lower()
                        if self.connection.they_are_waiting_for_100_continue:
                            self.write(h11.InformationalResponse(status_code=100, headers=[]))
                    case h11.EndOfMessage():
                        self.output("app", "handle", m=self.method)
                    case h11.ConnectionClosed():
                        self.output("client", "shut_down")
                        return
        except h11.RemoteProtocolError as error:
            headers = [("Content-Length", "0"), ("Connection", "close")]
            self.respond(h11.Response(status_code=error.error_status_hint, headers=headers))

    def answer(self, c, close):
        headers = [("Content-Length", str(len(BODY)))] * (c == "sized") + [("Connection", "close")] * close
        body = [h11.Data(data=BODY)] * (c != "no_content" and self.method != "head")
        self.respond(h11.Response(status_code=204 if c == "no_content" else 200, headers=headers), *body)

    def respond(self, *events):
        self.write(*events, h11.EndOfMessage())
        if self.connection.our_state is h11.MUST_CLOSE:
            self.output("client", "shut_down")
        else:
            self.next_cycle()

    def next_cycle(self):
        self.connection.start_next_cycle()
        self.read()

    # What the client sees, read from the bytes without h11's help.

    def write(self, *events):
        head, _, body = b"".join(map(self.connection.send, events)).lower().partition(b"\r\n\r\n")
        status, *fields = head.split(b"\r\n")
        code, is_chunked = int(status.split()[1]), b"transfer-encoding: chunked" in fields
        if code == 100:
            self.output("client", "continue")
            return
        framing = "chunked" if is_chunked else "by_length" if b"\ncontent-length:" in head else "neither"
        self.output("client", "response", status=code, f=framing, close=b"connection: close" in fields)
        if body:
            assert body == (b"%x\r\n%s\r\n0\r\n\r\n" % (len(BODY), BODY) if is_chunked else BODY), body
            self.output("client", "response_body")

    def output(self, point, interaction, **parameters):
        self.outputs.append({"point": point, "interaction": interaction, "parameters": parameters})


class ForgetfulServer(Server):
    """The planted fault: after a response it waits for more bytes, though a request may be in the buffer."""

    def next_cycle(self):
        self.connection.start_next_cycle()
