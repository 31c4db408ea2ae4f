"""Students' work, done with numpy alone from the files that they were issued."""

import csv
import io
import zipfile

import numpy as np

SETTINGS = {
    "ridge": {"sets": ["30-5", "120-20"], "subsets": [20, 45], "sample": {"test_rows": 200}},
    "lambdas": {"from": 0, "to": 40},
    "folds": 5,
    "marking": {"points": {"ridge-1a": 20, "ridge-2a": 30, "competition-model": 50}},
}
SETS = {"30-5": None, "120-20": None, "20(120)-20": 20, "45(120)-20": 45}
LAMBDAS, FOLDS = range(41), 5


def rows_of(path):
    return list(csv.reader(io.StringIO(path.read_text("utf-8-sig"))))


def table_of(path):
    return list(csv.DictReader(io.StringIO(path.read_text("utf-8-sig"))))


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode()


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as opened:
        for name, content in files.items():
            opened.writestr(name, content)
    return archive.getvalue()


def fit(X, y, lam, intercept="penalised", mean_loss=False):
    lam = lam * len(y) if mean_loss else lam
    centre, middle = (X.mean(axis=0), y.mean()) if intercept == "free" else (0, 0)

    def design(rows):
        return np.insert(rows, 0, 1, axis=1) if intercept == "penalised" else rows - centre

    A = design(X)
    stacked = np.vstack([A, lam**0.5 * np.eye(A.shape[1])])
    w = np.linalg.lstsq(stacked, np.append(y - middle, np.zeros(A.shape[1])), rcond=1e-11)[0]
    return lambda rows: design(rows) @ w + middle


def solve(folder, measure=np.mean, over_folds=np.mean, shuffle=False, **model):
    """The answers to 1a and then to 2a, in the order of the sheet."""
    first, second = [], []
    for name, rows in SETS.items():
        file = "120-20" if rows else name
        train, test = (
            np.loadtxt(folder / f"{role}-{file}.csv", delimiter=",", skiprows=1)
            for role in ("train", "test")
        )
        train = train[:rows]
        order = np.arange(len(train))
        folds = np.array_split(
            np.random.default_rng(0).permutation(order) if shuffle else order, FOLDS
        )

        def error(fitted, scored, lam):
            predict = fit(fitted[:, :-1], fitted[:, -1], lam, **model)
            return measure((predict(scored[:, :-1]) - scored[:, -1]) ** 2)

        tested = [error(train, test, lam) for lam in LAMBDAS]
        scores = [
            over_folds([error(np.delete(train, fold, 0), train[fold], lam) for fold in folds])
            for lam in LAMBDAS
        ]
        best, chosen = int(np.argmin(tested)), int(np.argmin(scores))
        first += [best, float(tested[best])]
        second += [chosen, float(scores[chosen]), float(tested[chosen])]
    return first + second


def filled(folder, answers, write=str):
    """The rows of the student's own sheet, with these answers."""
    header, *rows = rows_of(folder / "answers.csv")
    cells = (str(answer) if isinstance(answer, int) else write(answer) for answer in answers)
    return [header, *([*row[:-1], cell] for row, cell in zip(rows, cells, strict=True))]


def predictions(key, noise, seed=0):
    """The hidden labels with errors of about this size, in another order."""
    header, *rows = rows_of(key / "test_labels.csv")
    errors = np.random.default_rng(seed).laplace(0, noise, len(rows))
    return as_csv(
        [header, *sorted([id, float(y) + e] for (id, y), e in zip(rows, errors, strict=True))]
    )
