"""Delta for Spark: MERGE with deletion vectors, then the rules in one query."""

import os

from harness import MATCH_SQL, RULES_SQL, job, require_clean
from local_spark import PEERS, measure_on, start_spark

spark = start_spark(
    PEERS / "delta-spark" / "*",
    {
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.databricks.delta.properties.defaults.enableDeletionVectors": "true",
        "spark.databricks.delta.snapshotPartitions": str(os.cpu_count()),
    },
)
TABLE = f"delta.`{job['table']}`"


def check():
    require_clean(spark.sql(f"{RULES_SQL} from {TABLE}").first())


def load(path):
    spark.read.parquet(path).write.format("delta").partitionBy(job["partitionBy"]).save(job["table"])
    check()


def upsert(batch):
    batch.createOrReplaceTempView("batch")
    spark.sql(f"""
        merge into {TABLE} t using batch s on {MATCH_SQL}
        when matched and s.ts >= t.ts then update set * when not matched then insert *""")
    check()


version = getattr(spark._jvm.io.delta, "package").VERSION()
measure_on(spark, version, load, upsert, lambda: spark.read.format("delta").load(job["table"]))
