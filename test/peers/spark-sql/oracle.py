"""Asks Spark, with ANSI mode off, for the answers to the SQL in one JSON file, and writes them to another."""

import json
import sys

from pyspark.sql import SparkSession

BATCH = 25

with open(sys.argv[1], encoding="utf-8") as file:
    request = json.load(file)

spark = (
    SparkSession.builder.master("local[1]")
    .config("spark.driver.bindAddress", "127.0.0.1")
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.ui.enabled", "false")
    .config("spark.sql.ansi.enabled", "false")
    .config("spark.sql.session.timeZone", "UTC")
    .config("spark.sql.shuffle.partitions", "1")
    .config("spark.sql.adaptive.enabled", "false")
    .config("spark.python.sql.dataFrameDebugging.enabled", "false")
    .getOrCreate()
)
spark.sparkContext.setLogLevel("OFF")
session = spark._jsparkSession

# Rows that the driver holds are projected without starting a job, which is what makes thousands of queries quick.
for name, select in request["views"].items():
    frame = session.sql(select)
    session.createDataFrame(frame.collectAsList(), frame.schema()).createOrReplaceTempView(name)


def run(select):
    """The types of a query's columns, and its rows as text."""
    frame = spark.sql(select)
    types = [field.dataType.simpleString() for field in frame.schema]
    names = [f"c{index}" for index in range(len(types))]
    cells = ", ".join(f"string({name})" for name in names)
    texts = frame.toDF(*names).selectExpr(f"to_json(array({cells}))")
    return types, [row[0] for row in json.loads(texts._jdf.collectAsList().toString())]


def failure(error):
    return {"error": str(error).strip().split("\n")[0][:200]}


def answer_expressions(expressions):
    try:
        types, rows = run(f"select {', '.join(expressions)} from {request['table']}")
        return [{"types": [kind], "rows": [[row[index]] for row in rows]} for index, kind in enumerate(types)]
    except Exception as error:
        if len(expressions) == 1:
            return [failure(error)]
        step = max(len(expressions) // 5, 1)
        return in_batches(expressions, step)


def in_batches(expressions, size):
    return [each for at in range(0, len(expressions), size) for each in answer_expressions(expressions[at : at + size])]


def answer_query(select):
    try:
        types, rows = run(select)
        return {"types": types, "rows": rows}
    except Exception as error:
        return failure(error)


answers = in_batches(request["expressions"], BATCH) + [answer_query(select) for select in request["queries"]]
with open(sys.argv[2], "w", encoding="utf-8") as file:
    json.dump(answers, file)
spark.stop()
