"""Small made-up JVMs for hotspot.c. In each, the interpreter calls a compiled method, which has
inlined another and calls a stub."""
import collections
import re
import struct

from harness import ROOT

FRAMES = ["p.Main.inlined:21", "p.Main.compiled:11", "p.Main.interpreted:303"]
STATICS = {"CodeCache", "AbstractInterpreter", "StubRoutines", "PerfMemory"}
IN_ONE_PIECE = {"BLOB_CODE_BEGIN", "NMETHOD_SCOPES_BEGIN"}
IN_PIECES = {"NMETHOD_IMMUTABLE_DATA", "BLOB_MUTABLE_DATA"}
SEGMENT = 64
RAX, RBP, RSP, RIP = 0, 6, 7, 16


def words(*numbers):
    return struct.pack(f"<{len(numbers)}Q", *numbers)


class Jvm:
    def __init__(self, version):
        self.version, self.memory = version, bytearray(128)
        self.offsets, self.sizes = {}, collections.Counter()
        source = (ROOT / "src/runtimes/hotspot/layout.c").read_text()
        entries = b""
        for field, owner, name in re.findall(r'\{(\w+), "(.*)", "(.*)"\}', source):
            if field in self.offsets or field in (IN_PIECES if version < 23 else IN_ONE_PIECE):
                continue
            kind = self.kind_of(field)
            self.offsets[field] = self.add(words(0)) if owner in STATICS else self.sizes[kind]
            self.sizes[kind] += 16 if field in ("HEAP_MEMORY", "HEAP_SEGMENT_MAP") else 8
            entries += words(self.text(owner), self.text(name), 0, self.offsets[field], 0)
        types = b"".join(words(self.text(name), self.sizes[kind]) for name, kind in [
            ("HeapBlock", "BLOCK"), ("nmethod", "BLOB"), ("PcDesc", "PC"),
            ("ConstMethod", "CONST"), ("ConstantPool", "POOL")])
        self.put(0, words(self.add(entries + bytes(40)), 40, 0, 8, 16, 24, 32,
                          self.add(types + bytes(16)), 16, 0, 8))

    @staticmethod
    def kind_of(field):
        return field.split("_")[0].replace("NMETHOD", "BLOB")

    def add(self, content):
        self.memory += bytes(-len(self.memory) % 8) + content
        return len(self.memory) - len(content)

    def put(self, address, content):
        self.memory[address:address + len(content)] = content

    def text(self, text):
        return self.add(text.encode() + b"\0")

    def pack(self, **fields):
        content = bytearray(self.sizes[self.kind_of(next(iter(fields)))])
        for field in fields.keys() & self.offsets.keys():
            struct.pack_into("<Q", content, self.offsets[field], fields[field])
        return bytes(content)

    def numbers(self, *numbers):
        """Each must fit a byte."""
        return bytes(number + (self.version >= 20) for number in numbers)

    def symbol(self, text):
        return self.add(words(len(text)) + text.encode())

    def method(self, name, lines):
        holder = self.add(self.pack(CLASS_NAME=self.symbol("p/Main+0x1"), CLASS_SOURCE_FILE=2))
        pool = self.add(self.pack(POOL_HOLDER=holder) +
                        words(0, self.symbol(name), self.symbol("Main.java")))
        const = self.add(self.pack(CONST_METHOD_POOL=pool, CONST_METHOD_SIZE=9, CONST_METHOD_NAME=1,
                                   CONST_METHOD_FLAGS=1, CONST_METHOD_CODE_SIZE=8) +
                         bytes(8) + lines.ljust(24, b"\0"))
        return self.add(words(const)), const + self.sizes["CONST"]

    def code_cache(self, count):
        """Returns where each blob starts, and where its code does."""
        start = self.add(bytes(8 * SEGMENT * count))
        heap = self.add(words(start, len(self.memory), self.add(bytes(range(8)) * count), 0, 6))
        array = self.add(self.pack(ARRAY_LENGTH=1, ARRAY_DATA=self.add(words(heap))))
        self.put(self.offsets["CODE_CACHE_HEAPS"], words(array))
        return [(start + 8 * SEGMENT * i + 8, start + 8 * SEGMENT * i + 264) for i in range(count)]

    def blob(self, start, name, code, **fields):
        self.put(start - 8, words(1) + self.pack(
            BLOB_NAME=self.text(name), BLOB_SIZE=500, BLOB_DATA_OFFSET=384, BLOB_CODE_OFFSET=256,
            BLOB_CODE_BEGIN=start + 256, **fields))
        self.put(start + 256, code)

    def nmethod(self, start, code):
        """Its call returns to offset 16."""
        compiled, inlined = (self.method(name, b"\xff" + self.numbers(0, 2 * line) + b"\x11")[0]
                             for name, line in [("compiled", 10), ("inlined", 20)])
        metadata = self.add(words(compiled, inlined))
        scopes = (b"\1" + self.numbers(0, 1, 3, 1, 2, 3)).ljust(8, b"\0")
        before, descs, after = (self.add(part) for part in (
            scopes, self.pack(PC_DESC_OFFSET=16, PC_DESC_SCOPE=4), scopes))
        self.blob(start, "nmethod", code, BLOB_FRAME_SIZE=4, NMETHOD_METHOD=compiled,
                  NMETHOD_STUB_OFFSET=320, NMETHOD_METADATA_OFFSET=metadata - start,
                  NMETHOD_SCOPES_BEGIN=before, NMETHOD_PCS_OFFSET=descs - start,
                  NMETHOD_DEPENDENCIES_OFFSET=after - start, NMETHOD_IMMUTABLE_DATA=start,
                  NMETHOD_SCOPES_OFFSET=after - start, NMETHOD_IMMUTABLE_SIZE=after + 8 - start,
                  BLOB_MUTABLE_DATA=metadata, BLOB_MUTABLE_SIZE=16)

    def interpreter(self, start, code):
        """It has an entry, and then a place to return to."""
        codelets = b"".join(
            (self.pack(CODELET_SIZE=64, CODELET_DESCRIPTION=self.text(text)) + body
             ).ljust(64, b"\0")
            for text, body in [("method entry point", bytes.fromhex("585055488bec4155")),
                               ("return entry points", bytes.fromhex("90415d488be3"))])
        self.blob(start, "Interpreter", codelets)
        queue = self.add(self.pack(QUEUE_BUFFER=code, QUEUE_END=128))
        self.put(self.offsets["INTERPRETER_CODE"], words(queue))

    def counters(self):
        """Returns the address of the count of unloaded classes."""
        start = self.add(struct.pack("<24xII5I28sQ", 32, 1, 56, 20, 0, 0, 48,
                                     b"java.cls.unloadedClasses", 0))
        self.put(self.offsets["PERF_MEMORY_START"], words(start))
        self.put(self.offsets["PERF_MEMORY_TOP"], words(len(self.memory)))
        return start + 80


def seed(version, stub_name):
    jvm = Jvm(version)
    (stub, in_stub), (nmethod, in_nmethod), (interpreter, in_interpreter) = jvm.code_cache(3)
    jvm.blob(stub, stub_name, bytes.fromhex("90584c8bec"))
    call = b"\xe8" + struct.pack("<i", in_stub - in_nmethod - 16)
    jvm.nmethod(nmethod, bytes.fromhex("554883ec10909090909090") + call +
                bytes.fromhex("4883c4105dc3"))
    jvm.interpreter(interpreter, in_interpreter)
    jvm.put(jvm.offsets["CALL_STUB_RETURN"], words(in_stub + 32))
    method, bytecodes = jvm.method("interpreted", 3 * (b"\xff" + jvm.numbers(0, 180)) +
                                   b"\xff" + jvm.numbers(0, 60) + b"\x13")
    counter = jvm.counters()

    sp = jvm.add(bytes(-len(jvm.memory) % 16 + 176)) + 16
    sp += 8 - sp % 16
    fp = sp + 112
    jvm.put(sp, words(in_nmethod + 16, 0, 0, fp, in_interpreter + 80, 0, bytecodes + 2, 0, 0, 0, 0,
                      method, sp + 40, fp + 16, fp + 16, in_stub + 32, 0, 1))
    registers = {RBP: 1, RSP: sp, RIP: in_stub}
    return words(version, counter, *(registers.get(i, 0) for i in range(17))) + jvm.memory


def seeds():
    return [seed(17, "StubRoutines"), seed(21, "vtable chunks"), seed(25, "I2C/C2I adapters")]
