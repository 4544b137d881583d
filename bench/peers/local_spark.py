"""What the peers that run on Spark share."""

import os
import tempfile
from pathlib import Path

import duckdb
from harness import measure
from pyspark.sql import SparkSession

PEERS = Path(__file__).resolve().parents[2] / ".peers"


def start_spark(jar, settings):
    local = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "8g",
        "spark.driver.extraClassPath": str(jar),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        # The default of 200 is meant for a cluster.
        "spark.sql.shuffle.partitions": str(os.cpu_count()),
        "spark.sql.warehouse.dir": str(PEERS / "bench" / "warehouse"),
    }
    spark = SparkSession.builder.master("local[*]").config(map=local | settings).getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    return spark


def measure_on(spark, version, load, upsert, read_table):
    def read(path):
        batch = spark.read.parquet(path).cache()
        batch.count()
        return batch

    def fingerprint(select):
        with tempfile.TemporaryDirectory() as folder:
            read_table().write.parquet(f"{folder}/rows")
            engine = duckdb.connect()
            engine.execute("set enable_progress_bar = false")
            return engine.execute(f"{select} from read_parquet(?)", [f"{folder}/rows/*.parquet"]).fetchone()[0]

    jvm = spark._jvm.ProcessHandle.current().pid()
    measure(f"{version} on Spark {spark.version}", load, upsert, fingerprint, read, ("self", jvm))
