"""Other Delta engines, kept running. Reads calls from stdin and answers on descriptor 3, one JSON value a line."""

import functools
import glob
import json
import os
import sys

PEERS = os.path.join(os.path.dirname(__file__), "..", "..", ".peers")


def save(rows, target):
    import duckdb
    import pyarrow

    duckdb.from_arrow(pyarrow.table(rows)).write_parquet(target)


def read_delta_rs(path, condition, target):
    from deltalake import DeltaTable, QueryBuilder

    query = QueryBuilder().register("t", DeltaTable(path))
    save(query.execute(f"select * from t where {condition}").read_all(), target)


def read_pyarrow(path, condition, target, **options):
    import duckdb
    from deltalake import DeltaTable

    duckdb.from_arrow(DeltaTable(path).to_pyarrow_table(**options)).filter(condition).write_parquet(target)


def read_datafusion(path, condition, target):
    read_pyarrow(path, condition, target, engine="datafusion")


def read_polars(path, condition, target):
    import polars

    save(polars.scan_delta(path).filter(polars.sql_expr(condition)).collect().to_arrow(), target)


def read_duckdb(path, condition, target):
    duckdb_with_delta().sql(f"from delta_scan('{path}') where {condition}").write_parquet(target)


def read_spark(path, condition, target):
    save(spark().read.format("delta").load(path).where(condition).toArrow(), target)


def feed_delta_rs(path, version, target):
    from deltalake import DeltaTable

    save(DeltaTable(path).load_cdf(starting_version=version).read_all(), target)


def feed_spark(path, version, target):
    save(spark().read.format("delta").load(path, readChangeFeed=True, startingVersion=version).toArrow(), target)


def create_delta_rs(path, schema, partition_by, configuration, constraints, rows):
    import pyarrow
    from deltalake import DeltaTable, Schema, write_deltalake

    schema = Schema.from_json(schema)
    DeltaTable.create(path, schema, partition_by=partition_by, configuration=configuration)
    DeltaTable(path).alter.add_constraint(constraints)
    write_deltalake(path, pyarrow.Table.from_pylist(rows, pyarrow.schema(schema.to_arrow())), mode="append")


def create_spark(path, columns, partition_by, configuration):
    """SQL cannot declare a generated column in open-source Delta, but its builder can."""
    session = spark()
    tables = session._jvm.io.delta.tables.DeltaTable
    builder = tables.create(session._jsparkSession).location(path)
    for name, kind, nullable, expression in columns:
        column = tables.columnBuilder(session._jsparkSession, name)
        column = column.dataType(kind).nullable(nullable)
        builder = builder.addColumn((column.generatedAlwaysAs(expression) if expression else column).build())
    for key, value in configuration.items():
        builder = builder.property(key, value)
    builder.partitionedBy(session._jvm.PythonUtils.toSeq(partition_by)).execute()


def run_spark(statement):
    spark().sql(statement).collect()


@functools.cache
def duckdb_with_delta():
    import duckdb

    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    [extension] = glob.glob(os.path.join(sys.prefix, "lib", "**", "delta.duckdb_extension"), recursive=True)
    connection.load_extension(extension)
    return connection


@functools.cache
def spark():
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraClassPath": os.path.join(PEERS, "delta-spark", "*"),
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.sql.session.timeZone": "UTC",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        # The tables are tiny, so compiling and fanning out would be nearly all of the work.
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.codegen.factoryMode": "NO_CODEGEN",
        "spark.sql.shuffle.partitions": "1",
        "spark.databricks.delta.snapshotPartitions": "1",
    }
    session = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    return session


with os.fdopen(3, "w") as answers:
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        failure = None
        try:
            globals()[name](*arguments)
        # A panic in a Rust library is not an Exception.
        except BaseException as error:
            failure = f"{name}: {str(error)[:700]}"
        print(json.dumps(failure), file=answers, flush=True)
