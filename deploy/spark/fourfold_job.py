"""Evaluate or compare models on a Spark table. Spark counts like rows, and fourfold does the rest.

Exits 0, or 1 when a gate does not pass, or 2 when there is no report.
"""

import argparse
import csv
import json
import math
import os
import re
import sys
import time
import traceback
import unicodedata
import uuid
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import unquote
from urllib.request import Request, urlopen

from py4j.protocol import Py4JJavaError
from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, Row, SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql.types import FloatType, NumericType

MOST_GROUPS = 1_000_000
BIN_ABOVE, BINS_WANTED, BINS_PER_LOGIT = 100_000, 200_000, 32
# How far bins may move a ranking score. The job takes the least that needs few enough bins.
ERRORS = (0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01)
# The share of log loss or the Brier score that bins 1/32 wide on the logit scale may take off.
LOSS_ERROR = 0.0003
NEED_EVERY_SCORE = ("decision_curve", "recall_at_fpr", "abstain")
SPREAD_OVER = 5_000
RETRIES = 5
GATE_NOT_PASSED, NO_REPORT = 1, 2

COUNT = "fourfold:count"
SEPARATORS = ",;\t|"
NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
USE_COMMAND = "save the columns as Parquet, and run the fourfold command on that."
TABLE_LOGS = {"_delta_log": "delta", ".hoodie": "hudi", "metadata": "iceberg"}
LOGS = "{_delta_log,.hoodie,metadata/*.metadata.json,_spark_metadata,_committed_*,_started_*}"

Json = dict[str, Any]


class EvaluationError(Exception):
    """Why there is no report, in words."""


class Job:
    """What is asked of a table. Groups are uploaded as a file, so the service's rules read them."""

    def __init__(self, columns: Json, options: Json, header: Sequence[str]) -> None:
        self.options = options
        if options.get("mistakes") is not None:
            raise EvaluationError("The job sends groups, not rows, so it cannot list mistakes.")
        if options.get("where") is not None:
            raise EvaluationError(
                "The job does not take `where`. Give it a view or a DataFrame of just those rows."
            )
        self.fields = {f: [v] if isinstance(v, str) else list(v) for f, v in columns.items() if v}
        self.fields.setdefault("y_true", ["y_true"])
        self.scores = [fold(name) for name in self.fields.get("y_score", [])]
        unused = set(map(fold, header)) - set(self.named())
        may_predict = len(self.scores) == 1 and options.get("threshold") is None
        if not self.scores or (may_predict and "y_pred" in unused):
            self.fields.setdefault("y_pred", ["y_pred"])
        self.names = list(dict.fromkeys(self.named()))
        # In Spark they are numbered, since a name may hold dots or backticks.
        self.keys = {name: f"c{place}" for place, name in enumerate(self.names)}
        if weights := unused & {"count", "sample_weight"}:
            self.doubt("unused_column", f"The job cannot weight rows by the column {min(weights)}.")

    def named(self, *fields: str) -> list[str]:
        return [fold(name) for f in fields or self.fields for name in self.fields.get(f, [])]

    def doubt(self, code: str, what: str) -> None:
        """For the two doubts that the service cannot see in groups."""
        if code not in (self.options.get("accept") or []):
            raise EvaluationError(f'{what} If it is meant as it stands, set "accept": ["{code}"].')

    def report(self, table: DataFrame, cells: list[Column], url: str, separator: str = "") -> Json:
        """`cells` follow `names`. With a separator, they are CSV's text as it was written."""
        rows = table.select(cells).toDF(*self.keys.values())
        probability = self.probability_to_bin(rows)
        error = 0.0 if probability is None else self.error_of_bins(rows, probability)
        rows = rows.withColumn("place", F.monotonically_increasing_id())
        groups = rows.groupBy(*self.keys.values()).agg(
            F.count("*").alias("count"), F.max("place").alias("place")
        )
        if error:
            groups = self.binned(groups, probability, error)
        found = (
            groups.select(*self.keys.values(), "count", "place").limit(MOST_GROUPS + 1).collect()
        )
        if not found:
            raise EvaluationError("There are no rows.")
        if len(found) > MOST_GROUPS:
            raise EvaluationError(
                f"Over {MOST_GROUPS:,} distinct rows. Does a label or slice hold ids, or are there "
                f"too many groups or clusters? If not, {USE_COMMAND}"
            )
        # The service looks for totals in the last row, and for descriptions in the first.
        found.sort(key=lambda group: group[-1])
        self.check_not_sums(found)

        compares = max(len(self.scores), len(self.named("y_pred"))) > 1
        form = [(field, name) for field, names in self.fields.items() for name in names]
        form += [("count", COUNT), ("options", json.dumps(self.options))]
        form += [("file", as_file([*self.names, COUNT], spread(found), separator))]
        report = post(f"{url.rstrip('/')}/v1/{'compare' if compares else 'evaluate'}/file", form)
        del report["source"]["columns"]["count"]
        if error:
            for check in report.get("gate", {}).get("checks", []):
                check_not_swayed(check, error)
            message = (
                f"Scores were binned. ROC AUC, average precision and KS are within {error:g} of "
                f"their exact values, and log loss and the Brier score within {LOSS_ERROR:.2%}."
            )
            report.setdefault("findings", []).append({"code": "scores_binned", "message": message})
        return report

    def probability_to_bin(self, rows: DataFrame) -> Column | None:
        """One model's scores inside (0, 1), unless the request needs every score as it is."""
        if (
            len(self.scores) != 1
            or self.named().count(self.scores[0]) > 1
            or self.scores[0] in map(fold, self.options.get("buckets") or {})
            or self.options.get("score_kind") not in (None, "probability")
            or self.options.get("binning") == "quantile"
            or any(self.options.get(name) for name in NEED_EVERY_SCORE)
            or re.search("slope|intercept|in_the_large", json.dumps(self.options))
            # Drift is measured at the quantiles of the reference group's scores.
            or (self.options.get("missing_truth") and self.options.get("reference"))
            or not isinstance(self.options.get("threshold") or 0, (int, float))
        ):
            return None
        key = self.keys[self.scores[0]]
        is_numeric = isinstance(rows.schema[key].dataType, NumericType)
        number = F.col(key) if is_numeric else as_number(F.col(key))
        return F.when((number > 0) & (number < 1), number)

    def kind_of_row(self) -> Column:
        """Every cell but the score: the labels, groups and cluster."""
        return F.struct(*(key for name, key in self.keys.items() if name != self.scores[0]))

    def error_of_bins(self, rows: DataFrame, p: Column) -> float:
        """One of ERRORS, or 0 if the scores are few enough to send as they are."""
        kinds = rows.groupBy(self.kind_of_row()).agg(
            F.count(p).alias("n"), F.approx_count_distinct(p).alias("distinct")
        )
        # The highest 2 / error rows have a bin each, and then the bins grow geometrically.
        needed = [(1 + F.log1p(F.col("n") * error / 2)) * 2 / error for error in ERRORS]
        sums = [F.sum(F.least("distinct", bins)) for bins in needed]
        distinct, *bins = kinds.agg(F.sum("distinct"), *sums).first()
        if (distinct or 0) <= BIN_ABOVE:
            return 0.0
        return next((e for e, n in zip(ERRORS, bins, strict=True) if n <= BINS_WANTED), ERRORS[-1])

    def binned(self, groups: DataFrame, p: Column, error: float) -> DataFrame:
        """Merges neighbouring scores of one kind of row into their mean.

        A bin holds one score, or at most error / 2 as many rows as rank above it. So in any group,
        at any threshold, TP and FP are off by at most that share, however the scores are packed.
        """
        key, threshold = self.keys[self.scores[0]], self.options.get("threshold")
        band = F.floor(BINS_PER_LOGIT * F.log(p / (1 - p)))
        groups = groups.withColumns({"kind": self.kind_of_row(), "p": p, "band": band})
        # Each band is ranked apart, so that no one task sorts a whole class.
        bands = groups.where(p.isNotNull()).groupBy("kind", "band").agg(F.sum("count").alias("n"))
        above = F.sum("n").over(Window.partitionBy("kind").orderBy(F.desc("band"))) - F.col("n")
        bands = bands.select("kind", "band", above.alias("above"))
        within = F.sum("count").over(Window.partitionBy("kind", "band").orderBy(F.desc("p")))
        groups = groups.join(bands, ["kind", "band"], "left")
        groups = groups.withColumn("last", F.col("above") + within)

        p, last, count = F.col("p"), F.col("last"), F.col("count")
        # The service judges `bins`, as it does every option.
        parts = parts if type(parts := self.options.get("bins")) in (int, float) and parts else 10
        edge = F.round(p * parts)
        merged = groups.groupBy(
            "kind",
            "band",
            # What is no probability stays as it is, for the service to judge.
            F.when(last.isNull(), F.col(key)).alias("cell"),
            # No bin straddles the threshold, or an edge of the calibration table.
            p >= (0.5 if threshold is None else threshold),
            edge + (p > edge / parts).cast("int"),
            # Tied rows whose ranks span two bins get a bin of their own.
            *(F.floor(F.log(rank) / math.log1p(error / 2)) for rank in (last - count + 1, last)),
        ).agg(
            F.sum(count).alias("count"),
            F.max("place").alias("place"),
            # Rounding must not carry a mean out of its bin, and so across the threshold.
            F.greatest(F.min(p), F.least(F.max(p), F.sum(p * count) / F.sum(count))).alias("mean"),
        )
        score = F.coalesce("cell", F.col("mean").cast(groups.schema[key].dataType))
        return merged.select("kind.*", score.alias(key), "count", "place")

    def check_not_sums(self, groups: list[Row]) -> None:
        """A last row that adds up columns of 0s and 1s, as a spreadsheet's would."""
        for place in map(self.names.index, self.named("y_true", "y_pred")):
            if (total := whole_number(groups[-1][place])) <= 2:
                return
            others = [(whole_number(group[place]), group[-2]) for group in groups[:-1]]
            if any(label > 1 for label, _ in others) or sum(x * n for x, n in others) != total:
                return
        self.doubt("summary_row", "The last row looks like a row of totals. Remove it.")


def check_not_swayed(check: Json, error: float) -> None:
    """Refuses a check that the exact scores might decide otherwise."""
    section, _, name = check["score"].partition(".")
    if check["value"] is None or check["status"] == "skipped":
        return
    judged = check.get("interval") or [check["value"]]
    if name in ("roc_auc", "average_precision", "ks") and "min_ratio" not in check:
        margin = 2 * error if "max_gap" in check else error
    elif name in ("log_loss", "brier") and "max_gap" not in check and "min_ratio" not in check:
        margin = LOSS_ERROR * max(judged)
    elif section in ("ranking", "calibration") and name not in ("ece", "mce"):
        margin = math.inf
    else:
        return
    bounds = [check[end] for end in ("min", "max", "max_gap", "min_ratio") if end in check]
    bounds += [-check["max_gap"]] if "max_gap" in check else []
    if any(abs(value - bound) <= margin for value in judged for bound in bounds):
        raise EvaluationError(
            f"The scores are so many that they were binned, which could decide the check on "
            f"{check['score']}, at about {check['value']:.6g}. To judge it exactly, {USE_COMMAND}"
        )


def check_no_log_ignored(files: DataFrame, path: str) -> None:
    """Spark reads every file in a folder, also where a log says that some do not count."""
    spark = files.sparkSession
    java_path = spark._jvm.org.apache.hadoop.fs.Path
    system = java_path(path).getFileSystem(spark._jsc.hadoopConfiguration())
    folders: dict[str, set[str]] = {}
    for file in files.inputFiles():
        folder, _, name = unquote(file).rpartition("/")
        folders.setdefault(folder, set()).add(name)
        # The path may be a partition or a pattern, below the folder that holds the log.
        while not (folder := folder.rpartition("/")[0]).endswith(("/", ":")) and folder:
            folders.setdefault(folder, set())

    for folder, names in folders.items():
        pattern = re.sub(r"[][{}*?\\]", r"\\\g<0>", folder) + "/" + LOGS
        try:
            logs = [status.getPath() for status in system.globStatus(java_path(pattern)) or []]
        except Py4JJavaError as error:
            # A user may be allowed to list a folder, but not those above it.
            if names or not re.search("Access|Permission|Forbidden", str(error)):
                raise
            continue
        started, added, removed = [], set(), set()
        for log in logs:
            name = "metadata" if log.getName().endswith(".metadata.json") else log.getName()
            if form := TABLE_LOGS.get(name):
                raise EvaluationError(
                    f"{folder} is a table whose files also hold removed rows. Read it with "
                    f"--format {form} or by its name, or name a view of the rows that you want."
                )
            if name == "_spark_metadata":
                # Spark follows this log only when it is given that very folder.
                if not log.getParent().equals(system.makeQualified(java_path(path))):
                    raise EvaluationError(
                        f"{folder} is a stream's output, and may hold rows of failed batches. "
                        "Give that very folder as the path, or name a view of the rows you want."
                    )
            elif names and name.startswith("_started_"):
                started.append(f"-tid-{name.removeprefix('_started_')}-")
            elif names:
                stream = system.open(log)
                commit = json.loads(
                    spark._jvm.org.apache.commons.io.IOUtils.toString(stream, "UTF-8")
                )
                stream.close()
                added.update(commit.get("added", []))
                removed.update(commit.get("removed", []))
        unfinished = {name for name in names - added if any(mark in name for mark in started)}
        if stale := unfinished | (names & removed):
            raise EvaluationError(
                f"By Databricks' commit files, {folder}/{min(stale)} is removed or unfinished. "
                "Read the folder in Databricks, without a * in its path, and save it elsewhere."
            )


def evaluate(table: DataFrame, url: str, columns: Json, options: Json) -> Json:
    """The report on a table. `columns` gives each field, such as y_pred, a name or a list."""
    job = Job(columns, options, table.columns)
    cells = []
    for name in job.names:
        cell = find_column(table, name)
        kind = table.select(cell).schema[0].dataType
        if isinstance(kind, FloatType):
            # Through text 0.7 stays 0.7, and a threshold applies in the column's own precision.
            single, cell = cell, cell.cast("string").cast("double")
            if name in job.scores and isinstance(threshold := options.get("threshold"), float):
                cell = F.when(single == F.lit(threshold).cast("float"), threshold).otherwise(cell)
        elif name in job.scores:
            cell = cell.cast("double" if isinstance(kind, NumericType) else "string")
        cells.append(cell)
    return job.report(table, cells, url)


def evaluate_csv(spark: SparkSession, path: str, url: str, columns: Json, options: Json) -> Json:
    """The report on a CSV file or a folder of them, read as the `fourfold` command reads one."""
    lines = read_lines(spark, path)
    check_no_log_ignored(lines, path)
    header = first_line(lines, path)
    separator, names = split_header(header, Job(columns, options, []).names)
    job, grammar = Job(columns, options, names), Grammar(separator, len(names))
    cells = [grammar.cell_at(position_of(name, names)) for name in job.names]
    return job.report(checked_records(spark, path, lines, header, grammar), cells, url, separator)


def fold(name: str) -> str:
    """Column names match when this is the same."""
    return unicodedata.normalize("NFC", name.strip().casefold())


def find_column(table: DataFrame, name: str) -> Column:
    """The column of that name. Only without one do dots reach into a struct."""
    if name not in map(fold, table.columns):
        return F.col(name)
    return F.col("`" + table.columns[position_of(name, table.columns)].replace("`", "``") + "`")


def position_of(name: str, names: Sequence[str]) -> int:
    folded = [fold(each) for each in names]
    if folded.count(name) > 1:
        raise EvaluationError(f"Several columns are named {name!r}. Rename all but one.")
    return folded.index(name)


def as_number(cell: Column) -> Column:
    """Null unless the cell is a plain number. A bare cast would also take 1d and 0x1p-1."""
    digits = F.regexp_extract(cell, rf'\A\s*("?)\s*({NUMBER})\s*\1\s*\z', 2)
    return F.when(digits != "", digits).cast("double")


def whole_number(cell: object) -> int:
    match = re.fullmatch(r'[\s"]*([0-9]{1,20})(?:[.,]0+)?[\s"]*', str(cell))
    return int(match[1]) if match else 0


def spread(groups: list[Row]) -> list[tuple[Any, ...]]:
    """Each group over several lines. Some doubts take a pattern in few lines for chance."""
    lines, most = [], max(SPREAD_OVER // len(groups), 1)
    for *cells, count, _ in groups:
        singles = min(count, most) - 1
        lines += [(*cells, count - singles), *[(*cells, 1)] * singles]
    return lines


def as_file(names: list[str], lines: list[tuple[Any, ...]], separator: str) -> str:
    """CSV's cells stay text, to be typed by the service. Others keep their type in JSON."""
    if not separator:
        records = [dict(zip(names, map(as_json, line), strict=True)) for line in lines]
        return json.dumps(records, separators=(",", ":"))
    header = ['"' + name.replace('"', '""') + '"' for name in names]
    text = "".join(separator.join(map(str, line)) + "\n" for line in [header, *lines])
    if "\ufffd" in text:
        raise EvaluationError("The file is not UTF-8 text. Save it as UTF-8.")
    return text


def as_json(value: object) -> object:
    if value is None or isinstance(value, (int, float, str)):
        return None if value != value else value
    if isinstance(value, Decimal) and value == int(value):
        return int(value)
    if type(value) is date:
        return value.isoformat()
    raise EvaluationError(f"{value!r} is not a label or a group. Cast its column to STRING.")


class Grammar:
    """A row of CSV, as Java patterns. Spark's own reader mends bad rows in silence."""

    def __init__(self, separator: str, width: int) -> None:
        self.separator, self.width = separator, width
        mark = rf"\x{ord(separator):02x}"
        pad = " *+" if separator == "\t" else r"[ \t]*+"
        # Possessive repeats keep a long cell from overflowing the stack.
        quoted = rf'{pad}"(?:[^"]++|"")*+"{pad}'
        plain = rf'(?!{pad}")[^{mark}\n]*+'
        self._mark, self._cell = mark, f"(?>{quoted}|{plain})"
        self.blank = rf'\A(?:[ \t\xa0{mark}]|""(?!"))*+\z'
        self.row = rf"\A{self._cell}(?:{mark}{self._cell}){{{width - 1}}}+\z"
        # What is no row is taken as one line, to be refused later.
        self.record = rf"({self._cell}(?:{mark}{self._cell})*+|[^\n]*+)\n"

    def cell_at(self, position: int) -> Column:
        """The cell as written, with its quotes."""
        pattern = rf"\A(?:{self._cell}{self._mark}){{{position}}}+({self._cell})"
        return F.regexp_extract("text", pattern, 1)


def read_lines(spark: SparkSession, path: str, whole: bool = False) -> DataFrame:
    return spark.read.text(path, wholetext=whole).select(
        F.col("value").alias("text"),
        F.col("_metadata.file_path").alias("file"),
        (F.col("_metadata.file_block_start") == 0).alias("in_first_block"),
    )


def read_records(spark: SparkSession, path: str, grammar: Grammar) -> DataFrame:
    """Rows that may span lines. Only the start of a file tells where they begin."""
    text = F.regexp_replace(F.regexp_replace("text", r"\A\ufeff", ""), r"\r\n?", "\n")
    records = F.regexp_extract_all(F.concat(text, F.lit("\n")), F.lit(grammar.record), 1)
    files = read_lines(spark, path, whole=True)
    return files.select(F.explode(records).alias("text"), "file", "in_first_block")


def first_line(lines: DataFrame, path: str) -> str:
    first = lines.where(F.col("in_first_block") & F.col("text").rlike(r"[^\s,;|]")).first()
    if first is None:
        raise EvaluationError(f"{path} is empty.")
    return str(first["text"])


def split_header(header: str, asked: list[str]) -> tuple[str, list[str]]:
    """The separator under which the header holds the columns asked for, and its names."""
    if "\0" in header or "\ufffd" in header:
        raise EvaluationError("The file is not UTF-8 text. Save it as UTF-8.")
    for separator in SEPARATORS:
        names = next(csv.reader([header], delimiter=separator, skipinitialspace=True))
        if set(asked) <= set(map(fold, names)):
            return separator, names
    raise EvaluationError(
        f"The first line must name the columns {', '.join(asked)}, but is {header[:200]!r}."
    )


def checked_records(
    spark: SparkSession, path: str, lines: DataFrame, header: str, grammar: Grammar
) -> DataFrame:
    """The rows of data, once every file is known to be one header and then whole rows."""
    text = F.col("text")
    filled, malformed = ~text.rlike(grammar.blank), ~text.rlike(grammar.row)
    records = lines.where(filled)
    faulty = first_faulty_file(records, header, malformed)
    # A TSV is often written without quoting, where two stray quotes would hide the rows between.
    may_span_lines = faulty and grammar.separator != "\t"
    if may_span_lines and records.where(malformed & text.contains('"')).take(1):
        records = read_records(spark, path, grammar).where(filled)
        faulty = first_faulty_file(records, header, malformed)
    if faulty is None:
        return records.where(text != header)

    file = faulty["file"]
    if not faulty["starts_with_header"]:
        raise EvaluationError(
            f"{file} does not start with the header {header[:200]!r}. "
            "Every part needs the same header, with the columns in the same order."
        )
    if faulty["headers"] > 1:
        raise EvaluationError(f"{file} repeats the header. Were files joined? Remove that line.")
    [example] = records.where((F.col("file") == file) & malformed).take(1)
    raise EvaluationError(
        f"The row {example['text'][:200]!r} in {file} does not have the header's "
        f'{grammar.width} cells, or leaves a quote open. Write a quote inside a cell as "".'
    )


def first_faulty_file(records: DataFrame, header: str, malformed: Column) -> Row | None:
    is_header = F.col("text") == header
    # One task reads a file's first block, and numbers its lines in order.
    numbered = records.withColumn("number", F.monotonically_increasing_id())
    number = F.when(F.col("in_first_block"), F.col("number"))
    files = numbered.groupBy("file").agg(
        F.min(number).eqNullSafe(F.min(F.when(is_header, number))).alias("starts_with_header"),
        F.sum(is_header.cast("int")).alias("headers"),
        F.max(malformed).alias("malformed"),
    )
    return files.where("NOT starts_with_header OR headers != 1 OR malformed").first()


def post(url: str, form: list[tuple[str, str]], retries: int = RETRIES) -> Json:
    mark = uuid.uuid4().hex
    part = '--{}\r\nContent-Disposition: form-data; name="{}"\r\n\r\n{}\r\n'
    body = "".join(part.format(mark, *field) for field in form) + f"--{mark}--\r\n"
    request = Request(url, body.encode(), {"Content-Type": f"multipart/form-data; boundary={mark}"})
    if key := os.environ.get("FOURFOLD_API_KEY"):
        request.add_unredirected_header("Authorization", f"Bearer {key}")
    try:
        with urlopen(request, timeout=600) as response:
            report = json.load(response)
    except HTTPError as error:
        if error.code == 503 and retries:
            wait = error.headers.get("Retry-After", "")
            time.sleep(int(wait) if wait.isdigit() else 5)
            return post(url, form, retries - 1)
        ours = error.headers.get_content_type() == "application/problem+json"
        detail = json.load(error)["detail"] if ours else error.reason
        # Its lines are those of the groups, which nobody has seen.
        detail = re.sub(r" (on line|in row) [0-9][0-9,]*(?<!,)", "", detail)
        raise EvaluationError(f"{url} answered {error.code}: {detail}") from None
    except (OSError, ValueError) as error:
        raise EvaluationError(f"No report from {url}: {error}") from None
    if not isinstance(report, dict) or "source" not in report:
        raise EvaluationError(f"No report from {url}: its reply is something else.")
    return report


def without_duplicates(pairs: list[tuple[str, Any]]) -> Json:
    content: Json = {}
    for key, value in pairs:
        if key in content:
            raise EvaluationError(f"--options has the key {key!r} twice in one object.")
        content[key] = value
    return content


def merge_options(texts: list[str]) -> Json:
    merged: Json = {}
    for text in texts:
        try:
            content = Path(text[1:]).read_bytes() if text.startswith("@") else text
            options = json.loads(content, object_pairs_hook=without_duplicates)
        except (OSError, ValueError) as error:
            raise EvaluationError(f"--options takes a JSON object or @FILE: {error}") from None
        if not isinstance(options, dict):
            raise EvaluationError("--options takes a JSON object.")
        for key, value in options.items():
            if key not in merged:
                merged[key] = value
            elif key == "require" and isinstance(value, list) and isinstance(merged[key], list):
                merged[key] += value
            # As text, since in Python 1 equals true.
            elif json.dumps(value, sort_keys=True) != json.dumps(merged[key], sort_keys=True):
                raise EvaluationError(f"--options gives {key!r} two values. Keep one.")
    return merged


def parse_arguments(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", help="a table's name, or with --format a path")

    def add(flag: str, help: str, **more: Any) -> None:
        parser.add_argument(flag, help=help, action="append", default=[], **more)

    add("--url", "where fourfold runs", required=True)
    add("--format", "parquet, delta, csv (with a header) and so on")
    add("--y-true", "the column of true labels; y_true by default")
    add("--y-pred", "predicted labels; y_pred by default. Repeat it to compare, champion first")
    add("--y-score", "the positive class's scores. Repeat it to compare, champion first")
    add("--slices", "a column to group by; may be repeated")
    add("--cluster", "an id, such as a patient's, whose rows are not independent")
    add("--strata", "the groups that labels were drawn in")
    add("--options", "any other option as JSON, or @FILE that holds them; may be repeated")
    add(
        "--on-inconclusive",
        "with pass, a gate that only lacks rows exits 0",
        choices=["fail", "pass"],
    )
    args = parser.parse_args(arguments)
    # Left to itself, argparse keeps the last of a repeated argument.
    for name, values in vars(args).items():
        flag = "--" + name.replace("_", "-")
        if len(values) > 1 and name not in ("source", "y_pred", "y_score", "slices", "options"):
            parser.error(f"{flag}: is given twice. Give it once.")
        if not all(values):
            parser.error(f"{flag}: is empty.")
    return args


def run(args: argparse.Namespace) -> Json:
    options = merge_options(args.options)
    fields = ("y_true", "y_pred", "y_score", "slices", "cluster", "strata")
    columns = {field: vars(args)[field] for field in fields}
    [url], [form] = args.url, args.format or [""]
    if "json" in form.lower():
        raise EvaluationError(
            "Spark guesses at JSON's types, and reads a broken line as nulls. "
            "Load it with a schema, and save it as a table or as Parquet."
        )
    spark = SparkSession.builder.appName("fourfold").getOrCreate()
    if "csv" in form.lower():
        report = evaluate_csv(spark, args.source, url, columns, options)
    else:
        table = spark.read.load(args.source, form) if form else spark.read.table(args.source)
        # In SQL, parquet.`path` names a folder too.
        direct = re.fullmatch(r"`?(\w+)`?\.`(.*/.*)`", args.source)
        form, path = direct.groups() if direct else (form, args.source)
        if re.search("parquet|orc|avro|xml|text|csv", form.lower()):
            check_no_log_ignored(table, path)
        report = evaluate(table, url, columns, options)
    report["source"]["files"] = [Path(args.source).name]
    return report


def lets_through(gate: Json, forgives_few_rows: bool) -> bool:
    if gate["status"] != "inconclusive":
        return bool(gate["status"] == "pass")
    causes = {check.get("cause") for check in gate["checks"] if check["status"] == "inconclusive"}
    return forgives_few_rows and causes <= {"few_rows"}


def main(arguments: list[str]) -> None:
    args = parse_arguments(arguments)
    try:
        report = run(args)
    except Exception as error:
        # Python would exit with 1, which here means that a gate did not pass.
        if not isinstance(error, (EvaluationError, AnalysisException)):
            traceback.print_exc()
        print("fourfold:", str(error).partition("\n")[0], file=sys.stderr)
        sys.exit(NO_REPORT)
    print(json.dumps(report))
    if "gate" in report and not lets_through(report["gate"], args.on_inconclusive == ["pass"]):
        sys.exit(GATE_NOT_PASSED)


if __name__ == "__main__":
    main(sys.argv[1:])
