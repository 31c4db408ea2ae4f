"""The TeX commands that are understood, and the one spelling that each is reduced to."""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_LETTER_NAMES = (
    "alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu xi "
    "pi rho varrho sigma tau upsilon phi varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma "
    "Upsilon Phi Psi Omega ell hbar infty"
)
GREEK = dict(zip(_LETTER_NAMES.split(), "αβγδεεζηθϑικλμνξπρϱστυϕφχψωΓΔΘΛΞΠΣΥΦΨΩℓℏ∞", strict=True))
FUNCTIONS = word_set(
    "exp ln log sin cos tan cot sec csc sinh cosh tanh arcsin arccos arctan erf "
    "sign sgn det tr Tr trace rank diag"
)
BIG_OPERATORS = word_set("sum prod min max inf sup argmin argmax lim")
OPERATORS = FUNCTIONS | BIG_OPERATORS | {"nabla", "partial", "Pr", "arg"}

_SPELLINGS = {
    "RELATION": {
        "=": r"= \equiv",
        ":=": r":= \coloneqq \triangleq \doteq ≔",
        "<": r"< \lt",
        ">": r"> \gt",
        "≤": r"≤ <= \le \leq \leqslant",
        "≥": r"≥ >= \ge \geq \geqslant",
        "≠": r"≠ \ne \neq",
        "≈": r"≈ \approx \simeq",
        "∈": r"∈ \in",
        "∼": r"\sim",
        "→": r"→ \to \rightarrow",
        "≻": r"\succ",
        "⪰": r"\succeq",
        "≺": r"\prec",
        "⪯": r"\preceq",
        "∝": r"\propto",
    },
    "ARROW": {
        "⟹": r"⟹ ⇒ \implies \Rightarrow \Longrightarrow",
        "⟺": r"⟺ ⇔ \iff \Leftrightarrow \Longleftrightarrow",
    },
    "SIGN": {"+": "+", "-": "- −"},
    "TIMES": {"·": r"· \cdot", "*": r"* \ast \star", "×": r"× \times", "/": r"/ \div"}
    | {"⊙": r"\odot"},
    "OPEN": {"(": "(", "[": r"[ \lbrack", "{": r"\{ \lbrace", "⟨": r"\langle", "|": r"\lvert"}
    | {"‖": r"\lVert", "⌊": r"\lfloor", "⌈": r"\lceil"},
    "CLOSE": {")": ")", "]": r"] \rbrack", "}": r"\} \rbrace", "⟩": r"\rangle", "|": r"\rvert"}
    | {"‖": r"\rVert", "⌋": r"\rfloor", "⌉": r"\rceil"},
    "BAR": {"|": r"| \vert", "‖": r"‖ \| \Vert"},
    "SUCH_THAT": {":": r": \colon \mid"},
    "COMMA": {",": r", ; \land \wedge \cap"},
    "MARK": {"'": r"' \prime", "!": "!", "⊤": r"\top \intercal", "+": r"\dagger"},
    "DOTS": {"…": r"… ... \dots \ldots \cdots \dotsc \dotsb"},
    "INFIX": {"choose": r"\choose", "over": r"\over"},
    "INTEGRAL": {"∫": r"\int"},
    "SPACE": {" ": r"\quad \qquad"},
    "COLUMN": {"&": "&"},
    "ROW": {"\\\\": r"\\ \cr \newline"},
    "TEXT": {"for all ": r"\forall", "so ": r"\therefore", "because ": r"\because"},
    "STOP": {".": "."},
}
SIGNS = {
    spelling: (kind, text)
    for kind, signs in _SPELLINGS.items()
    for text, spellings in signs.items()
    for spelling in spellings.split()
}
SIGNS |= {f"\\{name}": ("NAME", letter) for name, letter in GREEK.items()}
SIGNS |= {f"\\{name}": ("OPERATOR", name) for name in OPERATORS}

ACCENTS = {
    f"\\{command}": accent
    for commands, accent in [
        ("hat widehat", "\u0302"),
        ("bar overline", "\u0304"),
        ("tilde widetilde", "\u0303"),
        ("vec", "\u20d7"),
        ("dot", "\u0307"),
    ]
    for command in commands.split()
}
FONTS = {
    **dict.fromkeys([r"\mathbf", r"\boldsymbol", r"\bm", r"\pmb"], r"\mathbf"),
    **dict.fromkeys([r"\mathbb", r"\mathbbm", r"\mathds"], r"\mathbb"),
    **{font: font for font in (r"\mathcal", r"\mathscr", r"\mathfrak")},
}
UPRIGHT = word_set(r"\mathrm \operatorname \mathsf \mathit \mathtt")
TEXTS = word_set(r"\text \textrm \textit \textbf \textsf \mbox \textnormal")
FRACTIONS = dict.fromkeys(word_set(r"\frac \dfrac \tfrac \cfrac"), "over")
FRACTIONS |= dict.fromkeys(word_set(r"\binom \dbinom \tbinom"), "choose")

IGNORED = word_set(
    r"\, \; \: \! \> ~ \displaystyle \textstyle \scriptstyle \limits \nolimits \nonumber \notag "
    r"\middle \enspace \thinspace \qed \qedhere \square \blacksquare \checkmark \mathop"
) | {f"\\{size}{side}" for size in ("big", "Big", "bigg", "Bigg") for side in ("", "m")}
LEFT = word_set(r"\left \bigl \Bigl \biggl \Biggl")
RIGHT = word_set(r"\right \bigr \Bigr \biggr \Biggr")
IGNORED_WITH_ARGUMENT = word_set(r"\tag \label \hspace \phantom \vphantom \color \intertext")
LAYOUTS = word_set(
    "align aligned alignat alignedat equation gather gathered multline split eqnarray"
)
GRIDS = word_set("cases dcases matrix pmatrix bmatrix vmatrix")
