"""Loads a suite and a result in Great Expectations, and prints what it makes of the suite on pandas and on SQLite."""

import json
import sqlite3
import sys

import great_expectations as gx
import pandas as pd
from great_expectations.core.expectation_suite import expectationSuiteSchema
from great_expectations.core.expectation_validation_result import expectationSuiteValidationResultSchema

data, suite_path, result_path = sys.argv[1:]
context = gx.get_context(mode="ephemeral")
context.variables.progress_bars = {"globally": False}
with open(suite_path) as file:
    suite = gx.ExpectationSuite(**expectationSuiteSchema.load(json.load(file)))
with open(result_path) as file:
    loaded = expectationSuiteValidationResultSchema.load(json.load(file))

frame = pd.read_parquet(data)
with sqlite3.connect(data + ".db") as database:
    frame.to_sql("items", database, index=False)
in_memory = context.data_sources.add_pandas("pandas").add_dataframe_asset("items")
in_sqlite = context.data_sources.add_sqlite("sqlite", connection_string=f"sqlite:///{data}.db").add_table_asset("items", table_name="items")
batches = {
    "pandas": in_memory.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": frame}),
    "sqlite": in_sqlite.add_batch_definition_whole_table("all").get_batch(),
}
results = [batches[one.meta["engine"]].validate(one).to_json_dict() for one in suite.expectations]
print(json.dumps({"results": results, "loaded": [one.success for one in loaded.results]}))
