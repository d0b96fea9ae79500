"""Builds recordings byte by byte, for the shapes that no tool on this machine would write."""
import os
import struct

IP, TID, TIME, READ, CALLCHAIN, ID, CPU, PERIOD = 1, 2, 4, 16, 32, 64, 128, 256
RAW, STACK_USER, IDENTIFIER = 1 << 10, 1 << 13, 1 << 16
USUAL = IP | TID | TIME | PERIOD
KERNEL, USER = 1, 2
IN_KERNEL, IN_USER, DEFERRED = (marker % 2**64 for marker in (-128, -512, -640))
FREQ, SAMPLE_ID_ALL, CONTEXT_SWITCH = 10, 18, 26
EVENT_NAMES, SAMPLE_TIMES = 12, 21


class Recording:
    def __init__(self, order="<", attr_size=128):
        self.order, self.attr_size = order, attr_size
        self.events, self.records, self.features = [], [], {}

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def event(self, config=0, fields=USUAL, ids=(), read_format=0, kind=1, frequency=0, flags=()):
        """Adds a software event. Records take the layout of the event that their id names."""
        bits = [SAMPLE_ID_ALL, *flags] + [FREQ] * bool(frequency)
        flags = sum(1 << (bit if self.order == "<" else 63 - bit) for bit in bits)
        attr = self.pack("IIQQQQQ", kind, self.attr_size, config, frequency or 7, fields,
                         read_format, flags)
        self.events.append((attr.ljust(self.attr_size, b"\0"), fields, ids))
        return self

    def name_events(self, *names):
        self.features[EVENT_NAMES] = self.pack("II", len(names), self.attr_size) + b"".join(
            attr + self.pack(f"II64s{len(ids)}Q", len(ids), 64, name.encode(), *ids)
            for (attr, _, ids), name in zip(self.events, names))

    def text_feature(self, number, text):
        self.features[number] = self.pack("I", 64) + text.ljust(64, b"\0")

    def record(self, kind, body=b"", misc=0, padded=True):
        body += bytes(-len(body) % 8 * padded)
        self.records.append(self.pack("IHH", kind, misc, 8 + len(body)) + body)

    def fields(self, order, id, **values):
        chosen = next((fields for _, fields, ids in self.events if id in ids), self.events[0][1])
        parts = {IDENTIFIER: self.pack("Q", id), ID: self.pack("Q", id),
                 IP: self.pack("Q", values.get("ip", 0)), TIME: self.pack("Q", values["time"]),
                 TID: self.pack("ii", values.get("pid") or values["tid"], values["tid"]),
                 CPU: self.pack("II", values.get("cpu", 0), 0),
                 PERIOD: self.pack("Q", values.get("period", 1))}
        read, chain = values.get("read", ()), values.get("chain", ())
        parts[READ] = self.pack(f"{len(read)}Q", *read)
        parts[CALLCHAIN] = self.pack(f"{len(chain) + 1}Q", len(chain), *chain)
        raw = values.get("raw", b"") + bytes(4)
        parts[RAW] = self.pack("I", len(raw)) + raw
        stack = values.get("stack", b"")
        size = self.pack("Q", len(stack))
        parts[STACK_USER] = size + stack + size if stack else size
        return b"".join(parts[field] for field in order if chosen & field)

    def sample(self, time, ip=0x1000, tid=10, id=0, misc=USER, **values):
        order = IDENTIFIER, IP, TID, TIME, ID, CPU, PERIOD, READ, CALLCHAIN, RAW, STACK_USER
        self.record(9, self.fields(order, id, time=time, ip=ip, tid=tid, **values), misc)

    def sideband(self, kind, body, time, tid=10, misc=0):
        sample_id = self.fields((TID, TIME, ID, CPU, IDENTIFIER), 0, time=time, tid=tid)
        self.record(kind, body + bytes(-len(body) % 8) + sample_id, misc)

    def comm(self, name, time=0, tid=10, is_exec=False):
        self.sideband(3, self.pack("ii", tid, tid) + name + b"\0", time, tid, is_exec << 13)

    def mmap(self, path, start=0x1000, size=0x1000, offset=0, time=0, tid=10, misc=USER):
        body = self.pack("iiQQQ", tid, tid, start, size, offset) + path + b"\0"
        self.sideband(1, body, time, tid, misc)

    def fork(self, child, parent, time, made_up=False):
        body = self.pack("iiiiQ", child, parent, child, parent, time)
        self.sideband(7, body, time, child, made_up << 13)

    def own(self, kind, content=b""):
        """Adds one of uncork's own messages, in as many parts as it takes."""
        for at in range(0, len(content) or 1, 32768):
            part = content[at:at + 32768]
            self.record(65, b"\0uncork\0" + self.pack("HHIII", kind, 1, len(content), at, len(part))
                        + part)

    def end_round(self):
        self.record(68)

    def magic(self):
        return b"PERFILE2"[::1 if self.order == "<" else -1]

    def as_file(self, oldest=False, word_size=8):
        ids, attrs = bytearray(), bytearray()
        start = 72 if oldest else 104
        for attr, _, own in self.events:
            attrs += attr + self.pack("QQ", start + len(ids), 8 * len(own))
            ids += self.pack(f"{len(own)}Q", *own)
        data = b"".join(self.records)
        data_at = start + len(ids) + len(attrs)
        header = (b"PERFFILE" if oldest else self.magic()) + self.pack(
            "6Q16x", start, self.attr_size + 16, start + len(ids), len(attrs), data_at, len(data))
        bits = self.pack("Q" if word_size == 8 else "I", sum(1 << bit for bit in self.features))
        table, contents = b"", b""
        for _, content in sorted(self.features.items()):
            place = data_at + len(data) + 16 * len(self.features) + len(contents)
            table, contents = table + self.pack("QQ", place, len(content)), contents + content
        return (header + bits.ljust(32, b"\0"))[:start] + ids + attrs + data + table + contents

    def as_pipe(self):
        preamble = Recording(self.order)
        for attr, _, ids in self.events:
            preamble.record(64, attr + self.pack(f"{len(ids)}Q", *ids))
        for number, content in self.features.items():
            preamble.record(80, self.pack("Q", number) + content)
        return self.magic() + self.pack("Q", 16) + b"".join(preamble.records + self.records)


def save_one_sample_in(user, *paths, pid=10):
    recording = Recording().event()
    recording.comm(b"job", tid=pid)
    for number, path in enumerate(paths, 1):
        recording.mmap(os.fsencode(path), 0x1000 * number, tid=pid)
    recording.sample(1, 0x1000, tid=pid)
    (user.folder / "perf.data").write_bytes(recording.as_file())


def waiting_recording(waits):
    """A thread's waits without stacks, each from one time to another."""
    recording = Recording().event(config=10, fields=USUAL | CALLCHAIN, ids=[1])
    recording.name_events("offcpu-time")
    recording.features[SAMPLE_TIMES] = recording.pack("QQ", waits[0][1], waits[-1][1])
    recording.comm(b"job")
    for begin, end in waits:
        recording.sample(end, ip=0, period=end - begin)
    return recording


def hybrid_recording(names):
    """At 1 kHz: 10 samples of the first event in "small", and 90 of the second in "big"."""
    recording = Recording()
    for id, pmu in (1, 10), (2, 4):
        recording.event(pmu << 32, USUAL | IDENTIFIER, [id], kind=0, frequency=1000)
    recording.name_events(*names)
    recording.comm(b"job")
    recording.mmap(b"/missing/small", 0x1000)
    recording.mmap(b"/missing/big", 0x2000)
    for time in range(100):
        id, period = (1, 1000) if time < 10 else (2, 3000)
        recording.sample(time + 1, ip=0x1000 * id, id=id, period=period)
    return recording
