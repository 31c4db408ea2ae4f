// Measures the reports for test_engines.py, and posts the result back.
const around = (elements) => {
  const boxes = [...elements].map((each) => each.getBoundingClientRect());
  const least = (side) => Math.min(...boxes.map((box) => box[side]));
  const most = (side) => Math.max(...boxes.map((box) => box[side]));
  return (
    boxes.length && {
      left: least("left"),
      top: least("top"),
      right: most("right"),
      bottom: most("bottom"),
    }
  );
};
const derivations = (document) =>
  [...document.querySelectorAll("mtable")]
    .map((table) => ({
      tex: table.closest("math").querySelector("annotation").textContent,
      rows: [...table.children].map((row) =>
        [...row.children].map((cell) => ({
          cell: around([cell]),
          content: around(cell.children),
          ink: around(cell.querySelectorAll(":scope > :not(mspace)")),
        })),
      ),
    }))
    .filter(({ tex }) => tex.includes("{aligned}"));
const onPhone = (document) => {
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const style = (each) => document.defaultView.getComputedStyle(each);
  const name = (each) => `${each.localName}: ${each.textContent.slice(0, 60)}`;
  const symbols = (root) =>
    all("mi, mn, mo, mtext", root)
      .map((each) => each.textContent)
      .join("")
      .replace(/\s/g, "");
  const columns = (table) =>
    [...table.rows[0].cells].map((_, index) =>
      [...table.rows].map((row) => row.cells[index].textContent).join("|"),
    );
  const seen = all("main *:not(details:not([open]) *)").filter(
    (each) => each.getBoundingClientRect().width,
  );
  const scrolling = seen
    .filter((each) => each.scrollWidth > each.clientWidth + 1)
    .filter((each) => style(each).overflowX !== "visible");
  const { left, right } = around(all("main"));
  return {
    width: document.documentElement.scrollWidth,
    outside: seen
      .filter((each) => around([each]).left < left - 2 || around([each]).right > right + 2)
      .map(name),
    scrolling: scrolling.map(name),
    shadowed: scrolling.filter((each) => style(each).backgroundImage.includes("gradient")).length,
    formulas: all(".formula").map((copy) => ({
      written: symbols(copy.previousElementSibling),
      shown: symbols(copy),
      pieces: all("math", copy).map((piece) => around([piece])),
      smallest: Math.min(...all("math", copy).map((piece) => parseFloat(style(piece).fontSize))),
    })),
    tables: all(".tables").map((copy) => ({
      written: columns(copy.previousElementSibling),
      shown: all("table", copy).map(columns),
    })),
  };
};
const settled = () => new Promise((done) => setTimeout(done, 300));
const opened = async (src) => {
  const frame = Object.assign(document.createElement("iframe"), { src, width: 390, height: 800 });
  await new Promise((onload) => document.body.append(Object.assign(frame, { onload })));
  await frame.contentDocument.fonts.load('1em "Report Math"');
  await settled();
  for (const kind of [".folded", ".behind details"])
    frame.contentDocument.querySelector(kind).open = true;
  await settled();
  return frame;
};
addEventListener("load", async () => {
  const found = {};
  let frame;
  for (const name of ["awkward", "unscripted", "full"]) {
    frame?.remove();
    frame = await opened(`/${name}`);
    found[name] = onPhone(frame.contentDocument);
  }
  const page = frame.contentDocument;

  await new Promise((done) => {
    frame.contentWindow.addEventListener("resize", done);
    frame.width = 1300;
  });
  found.copiesWhenWide = page.querySelectorAll(".formula").length;
  const asWritten = derivations(page);
  // A column with one entry is flush on both sides, so the empty cells get a short one each.
  page.querySelectorAll("mtd:empty").forEach((cell) => {
    cell.innerHTML = "<mn>1</mn>";
  });
  found.derivations = [...asWritten, ...derivations(page)];
  fetch("/", { method: "POST", body: JSON.stringify(found) });
});
