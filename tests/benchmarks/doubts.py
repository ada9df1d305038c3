"""Doubts refuse real mistakes, let right input through, and take next to no time."""

import statistics
import time
from collections import Counter
from contextlib import ExitStack
from itertools import pairwise, permutations
from unittest.mock import patch

import numpy as np

import fourfold
from fourfold.dataset.doubts import DOUBTS, judge_doubts
from fourfold.operations import EVALUATE
from fourfold.schemas.upload import Uploaded
from tests.benchmarks.measure import figure, label_rows, score_rows
from tests.files import delimited

REQUESTS, LOGS = 20_000, 2000
TREE = ["pet", "pet|cat", "pet|cat|manx", "pet|dog", "pet|dog|pug", "car", "car|van", "car|other"]
CLASSES = {
    "0 and 1": [0, 1],
    "signs": [-1, 1],
    "booleans": [False, True],
    "yes and no": ["no", "yes"],
    "three": [0, 1, 2],
    "stars": [1, 2, 3, 4, 5],
    "digits": [*range(10)],
    "bytes": [*range(256)],
    "a thousand": [*range(1000)],
    "a scale": [-100, -50, 0, 50, 100],
    "names": [f"class {code}" for code in range(40)],
    "amounts": ["None", "partial", "total", "all"],
    "answers": ["Yes", "Yes, often", "Yes, rarely", "No", "No, never", "No, rarely"],
    "halves": ["1", "1,5", "2", "2,5", "3", "4", "5"],
    "a tree": TREE,
    "a tree with semicolons": [path.replace("|", "; ") for path in TREE],
    "sections": [f"{chapter}.{part}" for chapter in (1, 2) for part in range(1, 13)],
    "ranges": [f"({low}, {high}]" for low, high in pairwise([-np.inf, 0, 2.5, 10, np.inf])],
    "closed ranges": ["[0, 17]", "[18, 64]", "[65, 120]"],
    "months": [f"[2024-0{month}-01, 2024-0{month + 1}-01)" for month in range(1, 6)],
    "sentiment": [-1, 0, 1],
    "an unknown intent": ["card", "fee", "refund", "unknown"],
    "known or not": ["known", "unknown"],
    "languages": ["C", "C++", "C#", "F#", "Objective-C", "Objective-C++"],
    "grades": ["A+", "A", "A-", "B+", "B", "B-"],
    "marks": ["O", ".", ",", "?", "!", "-", "_"],
    "entities": ["O", *(f"{at}-{kind}" for at in "BI" for kind in ("PER", "LOC", "ORG"))],
    "winds": ["north", "east", "south", "north-east", "south-east", "north-north-east"],
    "degrees": ["good", "bad", "very_good", "very_bad", "not_good", "not_very_good"],
    "intents": ["order", "order_status", "cancel_order", "card", "card_status", "cancel_card"],
    "moves": ["sit", "stand", "lie", *map("_to_".join, permutations(["sit", "stand", "lie"], 2))],
    "directions": [*map("-".join, permutations(["en", "de", "fr", "es"], 2))],
    "results": ["0", "1", "0-1", "1-0", "1-1", "1:2", "2:1", "1/2"],
    "newsgroups": ["sci.med", "sci.space", "rec.autos", "rec.sport.hockey", "talk.politics.misc"],
    "genres": ["Action", "Fantasy", "Action & Adventure", "Sci-Fi & Fantasy", "Sci/Tech"],
    "a tree with others": [*TREE, "pet|other", "pet|cat|other", "pet|dog|other"],
}


def right_rows(random, labels):
    """A batch of any size and balance, from a model that may be good, weak or constant."""
    size, rows = len(labels), random.choice([1, 2, 3, 5, 8, 10, 12, 15, 20, 30, 60, 200])
    shares = random.permutation(1 / np.arange(1, size + 1) ** random.choice([0, 1, 3]))
    shares /= shares.sum()
    truth = random.choice(size, rows, p=shares)
    skill, noise = [(4, 1), (1, 1), (0.1, 1), (0, 1), (0, 0)][random.integers(5)]
    logits = np.log(shares) + noise * random.gumbel(size=(rows, size))
    logits[np.arange(rows), truth] += skill
    chances = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    guess = chances.argmax(axis=1)
    if size == 2:
        guess = (chances[:, 1] >= random.choice([0.02, 0.2, 0.5, 0.5, 0.8, 0.98])).astype(int)
    columns = {"y_true": [labels[i] for i in truth], "y_pred": [labels[i] for i in guess]}
    output = random.choice(["labels", "grouped", "scores", "confidence", "lists", "slices"])
    if output == "slices":
        return columns | {"slices": {"group": columns["y_true"][::-1]}}, {}
    if output == "lists" and size <= 10:
        if random.random() < 0.5:
            del columns["y_pred"]
        options = {"labels": labels, "positive_label": labels[1] if size == 2 else None}
        return columns | {"y_score": chances.round(3).tolist()}, options
    if output == "grouped":
        cells = Counter(sorted(zip(*columns.values(), strict=True)))
        y_true, y_pred = map(list, zip(*cells, strict=True))
        return {"y_true": y_true, "y_pred": y_pred, "count": list(cells.values())}, {}
    if output == "confidence":
        return columns | {"y_confidence": chances[np.arange(rows), guess].round(3).tolist()}, {}
    if output == "scores" and size == 2:
        return columns | {"y_score": chances[:, 1].round(3).tolist()}, {"positive_label": labels[1]}
    if output == "scores" and size <= 10:
        return columns | {"y_score": chances.round(3).tolist()}, {"labels": labels}
    return columns, {}


def csv_form(columns, options):
    table, form = dict(columns), {name: name for name in columns}
    if "slices" in table:
        table, form["slices"] = table | table["slices"], ["group"]
        del table["slices"]
    if "y_score" in table and "y_pred" not in table:
        table["y_score"], form["y_score"] = list(map(str, table["y_score"])), ["y_score"]
    elif "y_score" in table:
        scores = np.array(table.pop("y_score")).reshape(len(table["y_true"]), -1)
        # The 0 in this name is no class.
        form["y_score"] = ["model_0", *"qrstuvwxy"][: scores.shape[1]]
        table |= dict(zip(form["y_score"], scores.T.tolist(), strict=True))
    return form | {"file": Uploaded("rows.csv", delimited(table)), "options": options}


def refusals_of_right_input(requests):
    """Every other request is a CSV file."""
    for seed in range(requests):
        random = np.random.default_rng(seed)
        kind = random.choice(list(CLASSES))
        columns, options = right_rows(random, CLASSES[kind])
        try:
            if seed % 2:
                EVALUATE.upload_job(csv_form(columns, options)).run()
            else:
                EVALUATE.job(columns | options).run()
        except fourfold.InputError as error:
            yield error.code, f"seed {seed}, {kind}, {len(columns['y_true'])} rows: {error}"[:160]


def doubted_logs(requests):
    """Weeks whose alert rate drifts, and whose labels are the fewer the newer they are."""
    for seed in range(requests):
        random = np.random.default_rng(seed)
        weeks, rows = random.integers(2, 13), random.choice([200, 2000, 20_000])
        week = random.integers(weeks, size=rows)
        drift = random.choice([0, 0.1, 0.5]) * week + random.choice([0, 2]) * (week == weeks - 1)
        chance = 1 / (1 + np.exp(-random.normal(random.choice([-4, -2, 0]) + drift)))
        lag = random.choice([0.5, 1, 3])
        has_label = random.random(rows) < random.choice([0.05, 1]) * (weeks - 1 - week) / lag
        truth = np.where(has_label, random.random(rows) < chance, np.nan)
        output = {"y_score": chance} if seed % 2 else {"y_pred": 1 * (chance >= 0.5)}
        try:
            fourfold.evaluate(truth, **output, slices={"week": week}, missing_truth="drop")
        except fourfold.InputError as error:
            yield f"seed {seed}: {error}"[:160]


def mistakes(random, rows):
    """Requests with one mistake each, from a model that is right for about 85% of the rows."""
    truth = random.permutation(np.arange(rows) % 2)
    chance = 1 / (1 + np.exp(-random.normal(2 * truth - 1)))
    guess, three = (chance >= 0.5).astype(int), np.arange(rows) % 3
    close = np.where(random.random(rows) < 0.8, three, random.integers(3, size=rows))
    tags = ["|".join(sorted(random.choice([*"abcde"], 1 + row % 2, False))) for row in range(rows)]
    labels = {"y_true": truth, "y_pred": guess}
    words = np.array(["card", "fee", "refund"])
    mains = [f"{words[row % 2]}#{tags[row]}".replace("|", "#") for row in range(rows)]
    hashed, dashed = ([each.replace("|", mark) for each in tags] for mark in "#/")
    ranked = -np.sort(-random.dirichlet(np.ones(3), rows))
    zero_shot = {"y_true": three, "y_score": ranked}
    return {
        "-1 for no label": {"y_true": np.where(np.arange(rows) % 5, three, -1), "y_pred": close},
        "? for no label": {"y_true": np.where(three, words[three], "?"), "y_pred": words[close]},
        "a question mark": {"y_true": np.char.add(words, "?")[three], "y_pred": words[close]},
        "a group's full stop": labels | {"slices": {"by": np.where(three, "south", "south.")}},
        "tags joined by #": {"y_true": hashed, "y_pred": hashed[::-1]},
        "tags joined by /": {"y_true": dashed, "y_pred": dashed[::-1]},
        "a main tag first": {"y_true": mains, "y_pred": mains[::-1]},
        "sorted scores": zero_shot | {"y_pred": close},
        "sorted scores alone": zero_shot,
        "signs": labels | {"y_pred": 1 - 2 * guess},
        "a shift": labels | {"y_true": truth + 1},
        "a shift of three classes": {"y_true": three + 1, "y_pred": close},
        "padding": {"y_true": np.where(three, three, 255), "y_pred": close},
        "joined tags": {"y_true": tags, "y_pred": tags[::-1]},
        "confidence as y_score": labels | {"y_score": np.maximum(chance, 1 - chance)},
        "y_score as confidence": labels | {"y_confidence": chance},
    }


def caught(rows, requests):
    """The share of each mistake that is refused."""
    refused = Counter()
    for seed in range(requests):
        for name, request in mistakes(np.random.default_rng(seed), rows).items():
            refused[name] += 0
            try:
                EVALUATE.job(request).run()
            except fourfold.InputError:
                refused[name] += 1
    return {name: times / requests for name, times in refused.items()}


def share_of_time(request):
    """What doubts add to a call on arrays, which has no parsing to hide them behind."""
    spent, shares = [], []

    def timed(case):
        start = time.perf_counter()
        dataset = judge_doubts(case)
        spent.append(time.perf_counter() - start)
        return dataset

    with ExitStack() as patches:
        for module in ("cleaning", "prepare"):
            patches.enter_context(patch(f"fourfold.dataset.{module}.judge_doubts", timed))
        for _ in range(7):
            spent.clear()
            start = time.perf_counter()
            fourfold.evaluate(**request)
            shares.append(sum(spent) / (time.perf_counter() - start - sum(spent)))
    return 100 * statistics.median(shares)


def doubts():
    refused = list(refusals_of_right_input(REQUESTS))
    codes = {doubt.code for doubt in DOUBTS}
    doubted = [line for code, line in refused if code in codes]
    others = [line for code, line in refused if code not in codes]
    figure(f"doubted of {REQUESTS:,} right requests", len(doubted), "", at_most=0)
    figure("refused for another reason", len(others), "")
    logs = list(doubted_logs(LOGS))
    figure(f"doubted of {LOGS:,} logs with late labels and drift", len(logs), "", at_most=0)
    for line in doubted[:10] + others[:10] + logs[:10]:
        print("   ", line)
    for rows in (10, 30):
        for name, share in caught(rows, 200).items():
            figure(f"caught in {rows} rows: {name}", 100 * share, "%")
    scored = score_rows(10**6)
    million = {
        "2 classes": label_rows(10**6, 2),
        "1,000 named classes": label_rows(10**6, 1000, text=True),
        "25,000 named classes": label_rows(10**6, 25_000, text=True),
        "scores and labels": scored | {"y_pred": (scored["y_score"] >= 0.5).astype(int)},
    }
    for name, request in million.items():
        # Doubts read each distinct label, so their share grows with the classes.
        most = 15 if name.startswith("25,000") else 5
        figure(f"time added to a million rows: {name}", share_of_time(request), "%", at_most=most)
