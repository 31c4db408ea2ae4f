// Point at a curve, or focus it and use the keys, to read its values.
for (const panel of document.querySelectorAll("[data-readout]")) {
  const { span, limits, log, x, at, lines } = JSON.parse(panel.dataset.readout);
  const scale = log ? Math.log : (value) => value;
  const [low, high] = limits.map(scale);
  const places = x.map((v) => span[0] + ((span[1] - span[0]) * (scale(v) - low)) / (high - low));

  const make = (tag, className) => Object.assign(document.createElement(tag), { className });
  const [cursor, readout, hint] = [
    make("div", "cursor"),
    make("output", "readout"),
    make("p", "hint"),
  ];
  panel.append(cursor, readout);
  panel.tabIndex = 0;
  hint.textContent = "Point at a curve or touch it to read its values. The arrow keys work too.";
  if (!panel.parentNode.nextElementSibling?.matches(".hint")) panel.parentNode.after(hint);

  let current = -1;
  const show = (index) => {
    current = Math.max(0, Math.min(x.length - 1, index));
    cursor.style.left = `${100 * places[current]}%`;
    const values = Object.entries(lines).map(([label, y]) => `${label}: ${y[current]}`);
    readout.textContent = [at[current], ...values].join("\n");
    readout.classList.toggle("left", places[current] > 0.55);
    panel.classList.add("reading");
  };
  const point = (event) => {
    const box = panel.getBoundingClientRect();
    const distances = places.map((p) => Math.abs(p - (event.clientX - box.left) / box.width));
    show(distances.indexOf(Math.min(...distances)));
  };
  const hide = () => panel.classList.remove("reading");

  panel.addEventListener("pointermove", point);
  panel.addEventListener("pointerdown", point);
  // The browser cancels the pointer when a finger starts to scroll or to zoom.
  for (const type of ["mouseleave", "blur", "pointercancel"]) panel.addEventListener(type, hide);
  addEventListener("touchstart", ({ target }) => panel.contains(target) || hide(), {
    passive: true,
  });
  panel.addEventListener("keydown", (event) => {
    const index = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: Infinity }[
      event.key
    ];
    if (event.key === "Escape") hide();
    if (index === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    show(index);
  });
}
