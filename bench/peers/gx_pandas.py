"""Times Great Expectations on pandas, given only the columns that the suite names. See bench/expectations.ts."""

import json
import resource
import sys
import time

import great_expectations as gx
import pandas as pd
from great_expectations.core.expectation_suite import expectationSuiteSchema

data, path = sys.argv[1:]
context = gx.get_context(mode="ephemeral")
context.variables.progress_bars = {"globally": False}
with open(path) as file:
    saved = json.load(file)
named = {value for one in saved["expectations"] for key, value in one["kwargs"].items() if key.startswith("column")}
suite = gx.ExpectationSuite(**expectationSuiteSchema.load(saved))
whole = context.data_sources.add_pandas("pandas").add_dataframe_asset("rows").add_batch_definition_whole_dataframe("all")

started = time.perf_counter()
batch = whole.get_batch({"dataframe": pd.read_parquet(data, columns=sorted(named))})
results = batch.validate(suite, result_format="SUMMARY").results
ms = (time.perf_counter() - started) * 1000

results.sort(key=lambda one: one.expectation_config.meta["index"])
outcomes = [[bool(one.success), int(one.result["unexpected_count"]) if "element_count" in one.result else None] for one in results]
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
print(json.dumps({"version": gx.__version__, "ms": ms, "peakBytes": peak, "outcomes": outcomes}))
