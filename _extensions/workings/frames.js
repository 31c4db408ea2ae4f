// A figure of several frames gets a slider. Its printed frames stay in the page, for printing.
document.querySelectorAll("[data-frames]").forEach(async ({ dataset }) => {
  const bytes = Uint8Array.from(atob(dataset.frames), (letter) => letter.charCodeAt(0));
  const unzipped = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
  const { label, values, first, panels } = await new Response(unzipped).json();

  const make = (tag, properties, ...children) => {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  };
  const input = make("input", { type: "range", max: values.length - 1, value: first });
  const current = make("span", { className: "current", ariaHidden: "true" });
  const images = panels.map(() => make("img"));
  input.setAttribute("aria-label", label);
  current.style.minWidth = `${label.length + 3 + Math.max(...values.map((v) => v.length))}ch`;

  const show = () => {
    const index = input.valueAsNumber;
    current.textContent = `${label} = ${values[index]}`;
    input.setAttribute("aria-valuetext", values[index]);
    panels.forEach(({ start, ends, alts }, position) => {
      images[position].src = `data:image/svg+xml,${encodeURIComponent(start + ends[index])}`;
      images[position].alt = alts[index];
    });
  };
  input.addEventListener("input", show);
  show();

  const printed = document.getElementById(dataset.figure).querySelector(".panels");
  const isNarrow = printed.querySelector(".narrow") !== null;
  const pictures = images.map((image) => make("div", { className: "panel" }, image));
  printed.before(
    make(
      "div",
      { className: isNarrow ? "frames narrow" : "frames" },
      make("label", {}, current, input),
      make("div", { className: "frame" }, ...pictures),
    ),
  );
});
