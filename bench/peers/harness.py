"""Times a peer on the job that arrives on standard input. See bench/job.ts."""

import json
import resource
import sys
import time

import pyarrow.parquet as pq

job = json.load(sys.stdin)

# All the rules in one scan, which is the quickest way to run them.
RULES_SQL = "select " + ", ".join(f"count(*) filter (where {bad})" for bad in job["badRows"])


def require_clean(counts):
    if any(counts):
        raise SystemExit(f"a rule failed: {counts}")


def timed(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return (time.perf_counter() - started) * 1000


def measure(version, load, upsert, fingerprint):
    load_ms = timed(load, job["base"])
    upsert_ms = [timed(upsert, pq.read_table(path)) for path in job["batches"]]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    result = {"version": version, "loadMs": load_ms, "upsertMs": upsert_ms, "peakBytes": peak}
    print(json.dumps({**result, "fingerprint": fingerprint()}))
