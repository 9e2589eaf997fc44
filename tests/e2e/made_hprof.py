"""Writes HPROF files, of the JVM's kind or of Android's."""

import struct

OBJECT, BYTE, INT, LONG = 2, 8, 10, 11
SIZES = {BYTE: 1, INT: 4, LONG: 8}
SEGMENT, END = 0x1C, 0x2C


def record(tag, body=b"", length=None):
    return struct.pack(">BII", tag, 0, len(body) if length is None else length) + body


class Dump:
    """Objects are named by their ids. The classes come after their instances."""

    def __init__(self, id_size=4, android=True):
        self.id_size, self.android = id_size, android
        self.names, self.classes, self.objects, self.roots = [], [], [], []
        self.fields, self.last_id = {0: []}, 0

    def new_id(self):
        self.last_id += 0x1000
        return self.last_id

    def pack(self, *values, kind=OBJECT):
        return b"".join(value.to_bytes(SIZES.get(kind, self.id_size), "big") for value in values)

    def string(self, text):
        number = self.new_id()
        raw = text if isinstance(text, bytes) else text.encode()
        self.names.append(record(1, self.pack(number) + raw))
        return self.pack(number)

    def add_class(self, name, instance_size=8, base=0, statics=None, **fields):
        number = self.new_id()
        self.names.append(record(2, bytes(4) + self.pack(number) + bytes(4) + self.string(name)))
        self.fields[number] = [*fields.items(), *self.fields.get(base, [])]
        body = b"\x20" + self.pack(number) + bytes(4) + self.pack(base, 0, 0, 0, 0, 0)
        body += struct.pack(">IHH", instance_size, 0, len(statics or {}))
        for field, value in (statics or {}).items():
            body += self.string(field) + bytes([OBJECT]) + self.pack(value)
        body += struct.pack(">H", len(fields))
        body += b"".join(self.string(field) + bytes([kind]) for field, kind in fields.items())
        self.classes.append(body)
        return number

    def add(self, of_class, number=None, **values):
        number = number or self.new_id()
        fields = self.fields[of_class]
        data = b"".join(self.pack(values.get(name, 0), kind=kind) for name, kind in fields)
        head = b"\x21" + self.pack(number) + bytes(4) + self.pack(of_class)
        self.objects.append(head + struct.pack(">I", len(data)) + data)
        return number

    def add_array(self, of_class, *elements):
        number = self.new_id()
        head = b"\x22" + self.pack(number) + struct.pack(">II", 0, len(elements))
        self.objects.append(head + self.pack(of_class, *elements))
        return number

    def add_bytes(self, count, has_data=True):
        number = self.new_id()
        head = (b"\x23" if has_data else b"\xc3") + self.pack(number)
        self.objects.append(head + struct.pack(">IIB", 0, count, BYTE) + bytes(count * has_data))
        return number

    def root(self, number, tag=0xFF, tail=b""):
        self.roots.append(bytes([tag]) + self.pack(number) + tail)

    def header(self):
        version = b"1.0.3" if self.android else b"1.0.2"
        return b"JAVA PROFILE " + version + b"\0" + struct.pack(">IQ", self.id_size, 1000)

    def records(self):
        parts = [self.objects, self.classes, self.roots]
        segments = [record(SEGMENT, b"".join(part)) for part in parts]
        return b"".join([*self.names, *segments, record(END)])

    def save(self, path):
        path.write_bytes(self.header() + self.records())
        return path
