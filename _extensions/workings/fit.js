// Browsers break neither formulas nor tables. So one that is too wide for the screen gives its
// place to a copy that is broken to fit. The original comes back in print and on a wider screen.
(() => {
  const MATHML = "http://www.w3.org/1998/Math/MathML";
  const SMALLEST = 0.5; // What cannot be broken shrinks, down to this share of its size.

  const make = (tag, className, ...children) => {
    const element = Object.assign(document.createElement(tag), { className });
    element.append(...children);
    return element;
  };
  const mathml = (tag, ...children) => {
    const element = document.createElementNS(MATHML, tag);
    element.append(...children);
    return element;
  };
  const width = (element) => element.getBoundingClientRect().width;
  const roomFor = (element) => {
    let holder = element.parentElement;
    while (getComputedStyle(holder).display.startsWith("inline")) holder = holder.parentElement;
    const { paddingLeft, paddingRight } = getComputedStyle(holder);
    return holder.clientWidth - parseFloat(paddingLeft) - parseFloat(paddingRight);
  };
  const shrink = (element, room = roomFor(element) + 0.5) => {
    const size = parseFloat(getComputedStyle(element).fontSize);
    for (let share = 0.95; share >= SMALLEST && width(element) > room; share -= 0.05) {
      element.style.fontSize = `${share * size}px`;
    }
  };
  const standIn = (original, copy) => {
    original.classList.add("too-wide");
    original.after(copy);
    return copy;
  };

  // A formula breaks at a wide space if it can, then before a relation, then before a sign, and
  // only then inside brackets or between words.

  const isGap = (node) =>
    node.localName === "mspace" && parseFloat(node.getAttribute("width")) >= 1;
  const isOneOf = (signs) => (node) => node.localName === "mo" && signs.includes(node.textContent);
  const isRelation = isOneOf([..."=≠<>≤≥≈≡∝∼⇒⇔⟹⟺→⊂⊆"]);
  const isSign = isOneOf([..."+−±⋅·×∧∨∪∩"]);
  const opens = isOneOf([..."([{⟨"]);
  const closes = isOneOf([...")]}⟩"]);
  const textOf = (nodes) => nodes.map((node) => node.textContent).join("");
  const BREAKS = [
    (node, run) => isGap(run.at(-1)) && !isGap(node),
    (node, run, depth) => !depth && isRelation(node) && textOf(run).length > 3,
    (node, run, depth) => !depth && isSign(node) && !isRelation(run.at(-1)),
    (node, run) =>
      isSign(node) ||
      isRelation(node) ||
      run.at(-1).textContent === "," ||
      node.matches("mtext") ||
      run.at(-1).matches("mtext"),
  ];

  const split = (nodes, breaks) => {
    let depth = 0;
    const runs = [];
    for (const node of nodes) {
      if (!runs.length || breaks(node, runs.at(-1), depth)) runs.push([]);
      runs.at(-1).push(node);
      depth = Math.max(0, depth + opens(node) - closes(node));
    }
    return runs;
  };
  // Brackets around something tall must stay with it, since they take its height.
  const atoms = (node) => {
    if (node.matches("mrow") && !node.querySelector("mfrac, mtable, munder, munderover"))
      return [...node.children].flatMap(atoms);
    if (!node.matches("mtext")) return [node.cloneNode(true)];
    const words = node.textContent.replace(/\s/g, "\u00a0").split(/(?<=\u00a0)/);
    return words.map((textContent) => Object.assign(node.cloneNode(), { textContent }));
  };
  const piece = (nodes, isDisplay) => {
    // An operator keeps its space only if something stands on both sides of it.
    const math = mathml(
      "math",
      mathml("mrow", mathml("mi"), ...nodes.filter((node) => !isGap(node)), mathml("mi")),
    );
    math.setAttribute("displaystyle", isDisplay);
    return math;
  };
  const wrapping = (nodes, isDisplay, level = 0) => {
    if (level === BREAKS.length) return piece(nodes, isDisplay);
    const runs = split(nodes, BREAKS[level]).map((run) => wrapping(run, isDisplay, level + 1));
    return runs.length === 1 ? runs[0] : make("span", level ? "hanging" : "spaced", ...runs);
  };
  const line = (className, nodes, isDisplay = true) =>
    nodes.length ? [make("span", className, wrapping(nodes.flatMap(atoms), isDisplay))] : [];

  // Each step of a derivation goes under its left side, and its reason follows it.
  const steps = (row) => {
    const cells = [...row.children].map((cell) => [...cell.children]);
    if (cells.length === 1) return line("centred", cells[0]);
    const reason = line("reason", cells.slice(2).flat());
    return [...line("side", cells[0]), make("span", "step", ...line("side", cells[1]), ...reason)];
  };
  const lines = (math) => {
    const body = math.querySelector("semantics > :first-child") ?? math;
    const nodes = body.matches("mrow, math") ? [...body.children] : [body];
    const [first, ...rest] = nodes;
    if (math.getAttribute("display") !== "block") return line("side", nodes, false);
    if (first.localName === "mtable")
      return [...[...first.children].flatMap(steps), ...line("reason", rest)];
    // A number or a tick at the end goes to the right, on a line of its own.
    const groups = split(nodes, BREAKS[0]);
    const end = groups.findLastIndex((group) => !/^(\([\w.]+\)|✓)$/.test(textOf(group))) + 1;
    return [
      ...line("centred", groups.slice(0, end).flat()),
      ...line("reason", groups.slice(end).flat()),
    ];
  };

  const isTooWide = (math) =>
    Math.max(math.scrollWidth, width(math.closest(".tied") ?? math)) > roomFor(math) + 0.5;
  const fitFormula = (math) => {
    const copy = standIn(
      math,
      make("span", `fitted formula ${math.getAttribute("display")}`, ...lines(math)),
    );
    const right = copy.getBoundingClientRect().right;
    for (const each of copy.querySelectorAll("math"))
      shrink(each, right - each.getBoundingClientRect().left + 0.5);
  };

  // A table is set closer. If that is not enough, it is cut into several that repeat its rows' names.

  const withColumns = (table, columns) => {
    const copy = table.cloneNode(true);
    for (const each of [copy, ...copy.querySelectorAll("[id]")]) each.removeAttribute("id");
    copy.querySelector("colgroup")?.remove();
    for (const row of columns ? copy.rows : [])
      row.replaceChildren(...columns.map((index) => row.cells[index]));
    copy.classList.remove("too-wide");
    return copy;
  };
  const fitTable = (table) => {
    const holder = standIn(table, make("div", "fitted tables"));
    const add = (columns) =>
      holder.appendChild(make("div", "slice", withColumns(table, columns))).firstChild;
    const fits = (columns) => {
      const trial = add(columns);
      const isNarrow = width(trial) <= roomFor(trial) + 0.5;
      trial.parentNode.remove();
      return isNarrow;
    };
    const all = [...table.rows[0].cells].map((_, index) => index);
    const isGrid = [...table.rows].every((row) => row.cells.length === all.length);
    if (!isGrid || all.length < 3 || fits()) return shrink(add());

    // The second column is part of a row's name if the first one repeats itself.
    const firsts = [...table.rows].map((row) => row.cells[0].textContent);
    const names = all.slice(0, new Set(firsts).size < firsts.length && all.length > 3 ? 2 : 1);
    const cut = (most) =>
      all.slice(names.length).reduce((slices, column) => {
        const last = slices.at(-1);
        if (last && last.length - names.length < most && fits([...last, column])) last.push(column);
        else slices.push([...names, column]);
        return slices;
      }, []);
    // Slices of even size are better, so long as they are no more.
    const fewest = cut(Infinity);
    const even = cut(Math.ceil((all.length - names.length) / fewest.length));
    for (const columns of even.length > fewest.length ? fewest : even) shrink(add(columns));
  };

  const fit = (root) => {
    for (const copy of root.querySelectorAll(".fitted")) copy.remove();
    for (const original of root.querySelectorAll(".too-wide"))
      original.classList.remove("too-wide");
    const shown = (kind) =>
      [...root.querySelectorAll(kind)].filter((each) => !each.closest("details:not([open])"));
    shown("table")
      .filter((table) => width(table) > roomFor(table) + 0.5)
      .forEach(fitTable);
    shown("math").filter(isTooWide).forEach(fitFormula);
  };

  // A link opens the folds around its target, which older browsers leave closed.
  const reveal = (hash) => {
    const target = document.getElementById(decodeURIComponent(hash.slice(1)));
    const closed = () => target?.closest("details:not([open])");
    if (!closed()) return;
    while (closed()) closed().open = true;
    target.scrollIntoView();
  };
  addEventListener("hashchange", () => reveal(location.hash));
  reveal(location.hash);

  const main = document.querySelector("main");
  let fittedTo = 0;
  const refit = () => {
    if (fittedTo !== main.clientWidth) fit(main);
    fittedTo = main.clientWidth;
  };
  document.fonts.load('1em "Report Math"').finally(() => {
    refit();
    addEventListener("resize", refit);
    main.addEventListener("toggle", ({ target }) => fit(target), true);
  });
})();
