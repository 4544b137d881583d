"""Spark Expectations on a local Spark. The job arrives on standard input: see bench/rules.ts."""

import json
import logging
import os
import sys
import time
from importlib.metadata import version

# This file has the package's name, and would be imported in its place.
sys.path.remove(os.path.dirname(os.path.realpath(__file__)))

from pyspark.sql import SparkSession

job = json.load(sys.stdin)
answer = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)

spark = (
    SparkSession.builder.master("local[*]")
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.driver.bindAddress", "127.0.0.1")
    .config("spark.driver.memory", "4g")
    .config("spark.ui.enabled", "false")
    .config("spark.ui.showConsoleProgress", "false")
    .config("spark.sql.ansi.enabled", "false")
    # With this on, Spark spends minutes planning a run of 20 rules, whatever the number of rows.
    .config("spark.sql.constraintPropagation.enabled", "false")
    .config("spark.sql.shuffle.partitions", os.cpu_count())
    .config("spark.sql.warehouse.dir", job["warehouse"])
    .getOrCreate()
)
spark.sparkContext.setLogLevel("ERROR")

from spark_expectations.core.expectations import SparkExpectations, WrappedDataFrameWriter
from spark_expectations.rules import load_rules

logging.disable(logging.WARNING)

# Nothing leaves the machine: no Kafka stream and no notification.
OFFLINE = {
    "se.streaming.enable": False,
    "spark.expectations.notifications.on.completion": False,
    "spark.expectations.notifications.on.fail": False,
}

# Plain Parquet spares Spark the Delta log, which Lakegate does write.
writer = WrappedDataFrameWriter().mode("append").format("parquet")
expectations = SparkExpectations(
    product_id="bench",
    rules_df=load_rules(job["rules"], spark=spark).cache(),
    stats_table="dq_stats",
    target_and_error_table_writer=writer,
    stats_table_writer=writer,
    stats_streaming_options={"se.streaming.enable": False},
)


def write():
    gate = expectations.with_expectations(target_table="orders", write_to_table=True, user_conf=OFFLINE)
    gated = gate(lambda: spark.read.parquet(job["input"]))
    started = time.perf_counter()
    gated()
    return (time.perf_counter() - started) * 1000


times = [write() for _ in range(job["writes"])]
stats = spark.table("dq_stats").first()
result = {
    "version": f"{version('spark-expectations')} (Spark {spark.version})",
    "writeMs": times,
    "counts": {
        "written": spark.table("orders").count(),
        "errorRows": spark.table("orders_error").count(),
        "stats": [stats.input_count, stats.error_count, stats.output_count],
        "failedByRule": {rule["rule"]: int(rule["failed_row_count"]) for rule in stats.row_dq_res_summary},
    },
}
print(json.dumps(result), file=answer, flush=True)
