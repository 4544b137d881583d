"""Times a peer on the job that arrives on standard input. See bench/job.ts."""

import json
import re
import sys
import time
from pathlib import Path

import pyarrow.parquet as pq

job = json.load(sys.stdin)

# All the rules in one scan, which is the quickest way to run them.
RULES_SQL = "select " + ", ".join(f"count(*) filter (where {bad})" for bad in job["badRows"])
# No row changes its partition, so naming the partition lets a peer skip files.
MATCH_SQL = " and ".join(f"t.{column} = s.{column}" for column in job["partitionBy"] + job["key"])


class RuleBroken(Exception):
    pass


def require_clean(counts):
    if any(counts):
        raise RuleBroken(counts)


def timed(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return {"ms": (time.perf_counter() - started) * 1000}


def peak_bytes(process):
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1])


def breaks_a_rule(upsert, batch):
    try:
        upsert(batch)
    except RuleBroken:
        return True
    return False


def measure(version, load, upsert, fingerprint, read=pq.read_table, processes=("self",)):
    result = {"version": version}
    if "base" in job:
        result["load"] = timed(load, job["base"])
    commits = []
    for path in job["batches"]:
        if len(commits) > 1 and sum(commit["ms"] for commit in commits) > job["budgetMs"]:
            break
        commits.append(timed(upsert, read(path)))
    result.update(commits=commits, batchesDone=len(commits), peakBytes=sum(map(peak_bytes, processes)))
    if audit := job.get("audit"):
        result["audit"] = {
            "fingerprint": fingerprint(f"select {audit['fingerprint']}"),
            "caughtBreach": breaks_a_rule(upsert, read(audit["breach"])),
        }
    print(json.dumps(result))
