"""Hudi's upsert with its record index, and the rules in its SQL pre-commit validator."""

from harness import RuleBroken, job
from local_spark import PEERS, measure_on, start_spark
from py4j.protocol import Py4JJavaError

[bundle] = (PEERS / "hudi").glob("hudi-*.jar")
spark = start_spark(
    bundle,
    {
        "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
        "spark.kryo.registrator": "org.apache.spark.HoodieSparkKryoRegistrar",
        "spark.sql.extensions": "org.apache.spark.sql.hudi.HoodieSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.hudi.catalog.HoodieCatalog",
    },
)

# One query, so that the rules cost one scan.
ANY_BAD = " or ".join(f"({bad})" for bad in job["badRows"])
OPTIONS = {
    "hoodie.table.name": "records",
    # The validators read only base files, so on a merge-on-read table they miss updates.
    "hoodie.datasource.write.table.type": "COPY_ON_WRITE",
    "hoodie.datasource.write.recordkey.field": ",".join(job["key"]),
    "hoodie.datasource.write.partitionpath.field": ",".join(job["partitionBy"]),
    "hoodie.datasource.write.precombine.field": "ts",
    "hoodie.metadata.record.index.enable": "true",
    "hoodie.index.type": "RECORD_INDEX",
    # The timeline server spares a cluster's executors from listing files. Here it would only open a port.
    "hoodie.embed.timeline.server": "false",
    "hoodie.write.markers.type": "DIRECT",
    "hoodie.precommit.validators": "org.apache.hudi.client.validator.SqlQuerySingleResultPreCommitValidator",
    "hoodie.precommit.validators.single.value.sql.queries": f"select count(*) from <TABLE_NAME> where {ANY_BAD}#0",
}


def write(rows, operation):
    writer = rows.write.format("hudi").options(**OPTIONS).option("hoodie.datasource.write.operation", operation)
    try:
        writer.mode("append").save(job["table"])
    except Py4JJavaError as error:
        if "HoodieValidationException" in str(error):
            raise RuleBroken from error
        raise


measure_on(
    spark,
    bundle.stem.rpartition("-")[2],
    lambda path: write(spark.read.parquet(path), "bulk_insert"),
    lambda batch: write(batch, "upsert"),
    lambda: spark.read.format("hudi").load(job["table"]),
)
