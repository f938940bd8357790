"""Connects mqtt_broker.stl to an MQTT 3.1.1 broker on this machine, at the port in MQTT_PORT."""

import os
import struct

import fcce

CONNECT, CONNACK, PUBLISH, PUBACK = 0x10, 0x20, 0x32, 0x40
SUBSCRIBE, SUBACK, DISCONNECT = 0x82, 0x90, 0xE0
CLEAN_SESSION = 2
TOPIC = b"\0\4fcce"
ANSWERS = {(CONNACK, b"\0\0"): "connack", (PUBACK, b"\0\1"): "puback", (SUBACK, b"\0\1\1"): "suback"}


def packet(kind, body=b""):
    """Every packet here is under 128 bytes, so its length takes one."""
    return bytes([kind, len(body)]) + body


class Broker(fcce.TcpAdapter):
    def __init__(self):
        super().__init__()
        self.address = "127.0.0.1", int(os.environ.get("MQTT_PORT", "1883"))

    def encode(self, message):
        values = message["parameters"]
        match message["interaction"]:
            case "hello":
                keep_alive = int(values.get("expiring", False))
                return packet(CONNECT, b"\0\4MQTT\4" + struct.pack(">BHH", CLEAN_SESSION, keep_alive, 0))
            case "publish":
                return packet(PUBLISH, TOPIC + struct.pack(">HI", 1, values["data"]))
            case "subscribe":
                return packet(SUBSCRIBE, b"\0\1" + TOPIC + b"\1")
            case "acknowledge":
                return packet(PUBACK, struct.pack(">H", values["id"]))
        return packet(DISCONNECT)

    def decode(self, point, buffer):
        if len(buffer) < 2 or len(buffer) < 2 + buffer[1]:
            return None
        kind, body = buffer[0], bytes(buffer[2 : 2 + buffer[1]])
        del buffer[: 2 + len(body)]
        if kind == PUBLISH and body.startswith(TOPIC) and len(body) == len(TOPIC) + 6:
            number, data = struct.unpack(">HI", body[len(TOPIC) :])
            return {"interaction": "deliver", "parameters": {"id": number, "data": data}}
        return {"interaction": ANSWERS.get((kind, body), f"packet_{kind:x}_{body.hex()}")}

    def closed(self, point):
        return {"interaction": "closed"}
