"""Single slips all through the displayed maths of the three proof parts. Run with -s for counts."""

import re
from collections import Counter

import pytest

from analysis.maths import check, judging
from tests.proofs import PROOF_PARTS, proof

NOT_MATHS = re.compile(r"&&.*|\{#eq.*|\\text\{[^}]*\}")
INDEX = r"(?<=[a-zA-Z]_)(?<!sum_)[ijtT0]|(?<=\()i(?=\))"
SLIPS = [
    ("constant", r"(?<![_^])\d", lambda digit: str(int(digit) + 1)),
    ("constant", r"(?<![_^])[2-9]", lambda digit: str(int(digit) - 1)),
    ("sign", r"(?<!\^)[-+]", {"+": "-", "-": "+"}.get),
    ("exponent", r"(?<=\^)[\da-zT]", lambda power: f"{{{power}+1}}"),
    ("exponent", r"(?<=\^)[\da-zT]", lambda power: f"{{{power}-1}}"),
    ("index", INDEX, lambda index: "T" if index == "t" else "1"),
    ("inequality", r"\\[lg]e\b", {r"\le": r"\ge", r"\ge": r"\le"}.get),
]

# These slips leave a true statement, for the reason given. They are model-labelled, by argument.
# Every other slip counts as false, whatever the checker says.
STILL_TRUE = {
    r"\le 0] \le \prod_{t=«2»}^T Z_t": "The bound loses a factor of at most 1.",
    r"0] \le \prod_{t=1}^«{T-1}» Z_t . $": "The bound loses a factor of at most 1.",
    r"p \left( -2 \sum_{t=«2»}^T \gam": "The bound's exponent loses a negative term.",
    r"left( -2 \sum_{t=1}^«{T-1}» \gamma_": "The bound's exponent loses a negative term.",
    r"2} \le \exp \left( -«1» \sum_{t": "An exponent of −Σγ² is larger than −2Σγ².",
    r"^2} \le \exp \left( «+»2 \sum_{": "An exponent of 2Σγ² is larger than −2Σγ².",
    r"um_{t=1}^T \gamma_t^«{2+1}» \right)": "Since γ ≤ ½, its cube is less than its square.",
    r"\lVert \beta \rVert^«{2+1}» - 1 \le": "It describes the same ball.",
    r"\lVert \beta \rVert^«{2-1}» - 1 \le": "It describes the same ball.",
}


def slips(tex):
    """Yields the kind of each slip, the slipped TeX, and a few characters around the slip."""
    printed = NOT_MATHS.sub(lambda words: " " * len(words[0]), tex)
    for kind, pattern, change in SLIPS:
        for found in re.finditer(pattern, printed):
            before, after = tex[: found.start()], tex[found.end() :]
            around = f"{before[-20:]}«{change(found[0])}»{after[:8]}"
            yield kind, before + change(found[0]) + after, " ".join(around.split())


def outcomes(part):
    """Each slipped formula is checked alone, with the comments that apply to it."""
    texts, samples = proof(part)
    whole = "\n".join(texts.values())

    def faults(text):
        return {step.status for each in check({part: text}, samples) for step in each.faults}

    for formula in check({part: whole}, samples):
        before, tex = whole[: formula.start], whole[formula.start : formula.end]
        comments = re.findall(r"<!-- (?:given|from).*?-->", before)
        comments += re.findall(r"<!--.*-->", before.splitlines()[-1])
        if formula.kind == "displayed":
            assert not faults("".join(comments) + tex)
            for kind, slipped, around in slips(tex):
                found = faults("".join(comments) + slipped)
                yield kind, around, min(found, default="passed")


@pytest.fixture
def each_claim_judged_once(monkeypatch):
    """A slip leaves most steps of its formula as they were, and judging is deterministic."""
    judge, verdicts = judging.judge, {}

    def remembered(claim, scope, samples, seed):
        key = (claim, tuple(scope.symbols_used_by([claim])), scope.conditions)
        if key not in verdicts:
            verdicts[key] = judge(claim, scope, samples, seed)
        return verdicts[key]

    monkeypatch.setattr(judging, "judge", remembered)


def test_nearly_every_slip_that_makes_a_statement_false_is_caught(each_claim_judged_once):
    found = [outcome for part in PROOF_PARTS for outcome in outcomes(part)]
    true = [(around, verdict) for _, around, verdict in found if around in STILL_TRUE]
    assert sorted(true) == [(around, "passed") for around in sorted(STILL_TRUE)]
    false = [outcome for outcome in found if outcome[1] not in STILL_TRUE]
    verdicts = Counter(verdict for _, _, verdict in false)
    survivors = [around for _, around, verdict in false if verdict == "passed"]
    print(f"\n{len(found)} slips, of which {len(true)} leave a true statement: {dict(verdicts)}")
    print(*sorted(Counter((kind, verdict) for kind, _, verdict in false).items()), sep="\n")
    print("Survivors:", *survivors, sep="\n")
    assert len(false) > 300
    assert verdicts["false"] >= 0.95 * (verdicts["false"] + len(survivors))
