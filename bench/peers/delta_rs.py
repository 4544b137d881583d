"""delta-rs MERGE, then the rules in DuckDB straight on the table's Parquet files."""

import functools

import deltalake
import duckdb
from harness import MATCH_SQL, RULES_SQL, job, measure, require_clean

engine = duckdb.connect(config={"autoinstall_known_extensions": False})
engine.execute("set enable_progress_bar = false")


@functools.cache
def table():
    return deltalake.DeltaTable(job["table"])


def ask(select):
    return engine.execute(f"{select} from read_parquet(?, hive_partitioning = true)", [table().file_uris()]).fetchone()


def load(path):
    import pyarrow.dataset

    rows = pyarrow.dataset.dataset(path).scanner().to_reader()
    deltalake.write_deltalake(job["table"], rows, partition_by=job["partitionBy"] or None)
    require_clean(ask(RULES_SQL))


def upsert(batch):
    # Without streaming, delta-rs uses the batch's statistics to skip files.
    merge = table().merge(batch, MATCH_SQL, source_alias="s", target_alias="t", streamed_exec=False)
    merge.when_matched_update_all("s.ts >= t.ts").when_not_matched_insert_all().execute()
    require_clean(ask(RULES_SQL))


measure(deltalake.__version__, load, upsert, lambda select: ask(select)[0])
