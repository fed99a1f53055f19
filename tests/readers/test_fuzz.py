"""Whatever the bytes, a reader yields sound batches or raises an error that users can act on."""

import gzip
import io
import os
import random
from contextlib import suppress

import pandas as pd
import pytest

from heedful.errors import HeedfulError

ROUNDS = int(os.environ.get("HEEDFUL_FUZZ_ROUNDS", 40))
PIECES = [bytes([byte]) for byte in b'",;\t\r\n\0 .:-/<>&{}[]\\09eZ\xff'] + ["é".encode(), b"9" * 25, b"NA"]
CSV = 'person,time,event,item,value\na,1.5,open,,\nb,"1.200,5",answer,Q1,2\nb,7,answer,Q2,"a\nb"\n'


def samples(zipped):
    frame = pd.read_csv(io.StringIO(CSV))
    frame.to_excel(book := io.BytesIO(), index=False)
    stamps = "person,time,event\na,13/02/2021 1:00:03 PM +01:00,open\na,2021-11-07T01:59:58.5Z,close\n"
    xml = '<log User="a"><itemGroup code="A"><event type="answer" epoch="5"><value>1</value></event></itemGroup></log>'
    return {
        "csv": ("events", "a.csv", CSV),
        "stamps": ("events", "a.csv", stamps),
        "gzip": ("events", "a.csv.gz", gzip.compress(CSV.encode(), mtime=0)),
        "zip": ("events", "a.zip", zipped({"b.zip": zipped({"a.csv": CSV})}, 0)),
        "jsonl": ("events", "a.jsonl", frame.to_json(orient="records", lines=True)),
        "parquet": ("events", "a.parquet", frame.to_parquet()),
        "xlsx": ("events", "a.xlsx", book.getvalue()),
        "wide": ("wide", "a.csv", "Q1,Q2,Q1t,Q2t\n1,2,3.5,4\n2,,1,\n"),
        "long": ("long", "a.csv", CSV),
        "xml": ("pisa-xml", "a-log.xml", xml),
        "odk": (
            "odk-audit",
            "u/audit.csv",
            "event,node,start,end,old-value,new-value\n" + "question,/d/g/q,1,4,,a\n" * 2,
        ),
        "logfsm": (
            "logfsm",
            "Log.csv",
            "PersonIdentifier;Element;TimeStamp;EventID;ParentEventID;EventName\na;A;2.3.2018 1:00;0;-1;x\n",
        ),
    }


@pytest.mark.parametrize(
    "kind", ["csv", "stamps", "gzip", "zip", "jsonl", "parquet", "xlsx", "wide", "long", "xml", "odk", "logfsm"]
)
def test_damage_never_crashes_a_reader(load, zipped, kind):
    format, name, content = samples(zipped)[kind]
    original = content if isinstance(content, bytes) else content.encode()
    given = {"input": {"format": format}, "columns": {"time": "{item}t"} if format == "wide" else {}}
    assert load({name: original}, **given).batches
    chance = random.Random(1)
    for _ in range(ROUNDS):
        damaged = bytearray(original)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(damaged) + 1)
            damaged[at : at + chance.choice([0, 1, 1, 1, 9, 10**6])] = chance.choice(PIECES)
        with suppress(HeedfulError):
            for batch in load({name: bytes(damaged)}, **given).batches:
                table = batch.answers if format in ("wide", "long") else batch.events
                table.validate(full=True)
                assert table["person"].null_count == 0
