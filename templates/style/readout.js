// Point at a curve, or focus it and use the arrow keys, to read its values.
for (const panel of document.querySelectorAll("[data-readout]")) {
  const { span, limits, log, x, at, lines } = JSON.parse(panel.dataset.readout);
  const scale = log ? Math.log : (value) => value;
  const [low, high] = limits.map(scale);
  const places = x.map((v) => span[0] + ((span[1] - span[0]) * (scale(v) - low)) / (high - low));

  const cursor = Object.assign(document.createElement("div"), { className: "cursor" });
  const readout = Object.assign(document.createElement("output"), { className: "readout" });
  panel.append(cursor, readout);
  panel.tabIndex = 0;

  let current = 0;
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
  panel.addEventListener("mouseleave", hide);
  panel.addEventListener("blur", hide);
  panel.addEventListener("keydown", ({ key }) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (step) show(current + step);
  });
}
