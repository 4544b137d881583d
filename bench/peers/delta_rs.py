"""delta-rs MERGE, then the rules in DuckDB straight on the table's Parquet files."""

import deltalake
import duckdb
import pyarrow.dataset
from harness import RULES_SQL, job, measure, require_clean

engine = duckdb.connect()
table = None


def ask(select):
    return engine.execute(f"{select} from read_parquet(?, hive_partitioning = true)", [table.file_uris()]).fetchone()


def load(path):
    global table
    deltalake.write_deltalake(job["table"], pyarrow.dataset.dataset(path).scanner().to_reader(), partition_by=["region"])
    table = deltalake.DeltaTable(job["table"])
    require_clean(ask(RULES_SQL))


def upsert(batch):
    merge = table.merge(batch, "t.region = s.region and t.id = s.id", source_alias="s", target_alias="t")
    merge.when_matched_update_all("s.ts >= t.ts").when_not_matched_insert_all().execute()
    require_clean(ask(RULES_SQL))


measure(deltalake.__version__, load, upsert, lambda: ask(job["fingerprintSql"])[0])
