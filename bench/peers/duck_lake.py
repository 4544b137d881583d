"""DuckLake with a DuckDB file as its catalog. MERGE and the rules share one transaction."""

import sys
from pathlib import Path

import duckdb
from harness import MATCH_SQL, RULES_SQL, job, measure, require_clean

engine = duckdb.connect(config={"autoinstall_known_extensions": False})
engine.execute("set enable_progress_bar = false")
engine.load_extension(str(next(Path(sys.prefix, "lib").rglob("ducklake.duckdb_extension"))))
folder = job["table"].replace("'", "''")
# The table may be a copy, whose catalog still names the first folder.
engine.execute(f"attach 'ducklake:{folder}/catalog' as lake (data_path '{folder}/data', override_data_path true)")


def commit_if_clean():
    require_clean(engine.execute(f"{RULES_SQL} from lake.records").fetchone())
    engine.commit()


def load(path):
    engine.execute("create table lake.records as from read_parquet(?) limit 0", [path])
    if job["partitionBy"]:
        engine.execute(f"alter table lake.records set partitioned by ({', '.join(job['partitionBy'])})")
    engine.begin()
    engine.execute("insert into lake.records from read_parquet(?)", [path])
    commit_if_clean()


def upsert(batch):
    engine.register("batch", batch)
    engine.begin()
    engine.execute(f"""
        merge into lake.records t using batch s on {MATCH_SQL}
        when matched and s.ts >= t.ts then update when not matched then insert""")
    commit_if_clean()


def fingerprint(select):
    return engine.execute(f"{select} from lake.records").fetchone()[0]


measure(f"on DuckDB {duckdb.__version__}", load, upsert, fingerprint)
