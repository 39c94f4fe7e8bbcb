// Draws each explorer as SVG, in the page's own text colour so that it suits both themes.
for (const box of document.querySelectorAll("[data-hfd-explorer]")) {
  const systems = JSON.parse(box.dataset.hfdExplorer);
  delete box.dataset.hfdExplorer;
  box.replaceChildren();
  box.className = "hfd-explorer";
  const NOISE = [null, 60, 50, 40, 30, 20, 10]; // dB below each signal's rms
  const FAULTY = "#E8710A", HEALTHY = "#3A94CF";

  const add = (parent, tag, css = "", text = "") => {
    const element = parent.appendChild(document.createElement(tag));
    element.style.cssText = css;
    element.textContent = text;
    return element;
  };
  const shape = (parent, tag, attributes, text = "") => {
    const element = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.textContent = text;
    return element;
  };
  const bar = add(box, "div", "display:grid;grid-template-columns:repeat(auto-fit,minmax(9.5em,1fr));gap:.5em 1em;font-size:.9em");
  const control = (name, tag) => {
    const label = add(bar, "label", "display:block;margin:0");
    const caption = add(label, "span", "display:block", name);
    const input = add(label, tag, "width:100%;height:2em;margin:0");
    input.name = name.toLowerCase();
    if (tag === "input") Object.assign(input, { type: "range", min: 0 });
    return Object.assign(input, { caption });
  };
  const system = control("System", "select"), fault = control("Fault", "select");
  const severity = control("Severity", "input"), noise = control("Noise", "input");
  Object.assign(noise, { max: NOISE.length - 1, value: 0 });
  const note = add(box, "p", "margin:.7em 0 .3em;min-height:3.3em");
  note.setAttribute("aria-live", "polite");
  const key = add(box, "div", "font-size:.85em");
  const panels = add(box, "div");
  const offer = (menu, names) => menu.replaceChildren(...names.map((name) => new Option(name, name)));

  const unpack = (text, { low, step }) => {
    const levels = new Uint16Array(Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer);
    const length = levels.length / low.length;
    return low.map((zero, c) => Array.from(levels.subarray(c * length, (c + 1) * length), (v) => zero + v * step[c]));
  };
  // The same draws every time, so that a slider changes only what it names.
  const withNoise = (signal, decibels, seed) => {
    if (decibels === null) return signal;
    const sigma = Math.hypot(...signal) / Math.sqrt(signal.length) / 10 ** (decibels / 20);
    const uniform = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
    return signal.map((v) => v + sigma * Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform()));
  };
  const ticks = (low, high, most) => {
    const power = 10 ** Math.floor(Math.log10((high - low) / most));
    const gap = power * [1, 2, 5, 10].find((k) => k * power * most >= high - low);
    const first = Math.ceil(low / gap);
    return Array.from({ length: Math.floor(high / gap) - first + 1 }, (_, i) => +((first + i) * gap).toPrecision(6));
  };

  const panel = (title, [start, end], band, lines, last) => {
    const width = panels.clientWidth || 600, left = 46, top = 20, bottom = 112;
    const all = [...band, ...lines.map(([signal]) => signal)];
    const least = Math.min(...all.map((s) => Math.min(...s))), most = Math.max(...all.map((s) => Math.max(...s)));
    const margin = 0.05 * (most - least) || 1, low = least - margin, high = most + margin;
    const x = (share) => left + share * (width - left - 8);
    const y = (value) => bottom - ((value - low) / (high - low)) * (bottom - top);
    const points = (signal) => signal.map((v, i) => `${x(i / (signal.length - 1)).toFixed(1)},${y(v).toFixed(1)}`);
    const svg = shape(panels, "svg", {
      viewBox: `0 0 ${width} ${bottom + (last ? 36 : 4)}`, fill: "currentColor", "font-size": 12,
      role: "img", "aria-label": `${title} against time: ${fault.value} beside a healthy run`,
    });
    svg.style.cssText = "display:block;width:100%;max-width:none";
    const rule = (x1, y1, x2, y2) => shape(svg, "line", { x1, y1, x2, y2, stroke: "currentColor", opacity: 0.13 });
    shape(svg, "text", { x: left, y: 14, "font-weight": 600 }, title);
    for (const value of ticks(low, high, 6)) {
      rule(left, y(value), x(1), y(value));
      shape(svg, "text", { x: left - 5, y: y(value) + 4, "text-anchor": "end" }, value);
    }
    for (const time of ticks(start, end, width / 70)) {
      const across = x((time - start) / (end - start));
      rule(across, top, across, bottom);
      if (last) shape(svg, "text", { x: across, y: bottom + 15, "text-anchor": "middle" }, time);
    }
    if (last) shape(svg, "text", { x: x(0.5), y: bottom + 32, "text-anchor": "middle" }, "time (s)");
    if (band.length) {
      shape(svg, "polygon", { points: [...points(band[0]), ...points(band[1]).reverse()].join(" "), fill: HEALTHY, opacity: 0.25 });
    }
    for (const [signal, stroke] of lines) {
      shape(svg, "polyline", { points: points(signal).join(" "), stroke, fill: "none", "stroke-width": 1.3, "stroke-linejoin": "round", opacity: 0.9 });
    }
  };

  const draw = () => {
    const data = systems[system.value], chosen = data.faults[fault.value];
    const graded = chosen.runs.length > 1, decibels = NOISE[noise.value];
    severity.disabled = !graded;
    if (graded) severity.max = chosen.runs.length - 1;
    severity.caption.textContent = `Severity: ${graded ? chosen.severities[severity.value] : "all or nothing"}`;
    noise.caption.textContent = `Added noise: ${decibels === null ? "none" : `${decibels} dB`}`;
    note.textContent = chosen.note;
    key.replaceChildren();
    const entries = [["━", FAULTY, fault.value], ["━", HEALTHY, "healthy twin"], ["█", `${HEALTHY}40`, "other healthy runs"]];
    for (const [sign, color, name] of entries.slice(0, data.band.length ? 3 : 2)) {
      const entry = add(key, "span", "display:inline-block;margin-right:1em");
      entry.append(add(entry, "span", `color:${color}`, sign), ` ${name}`);
    }
    const faulty = unpack(chosen.runs[graded ? severity.value : 0], data), healthy = unpack(data.healthy, data);
    const band = data.band.map((edge) => unpack(edge, data));
    panels.replaceChildren();
    data.channels.forEach((title, c) => {
      const lines = [[withNoise(healthy[c], decibels, 1e6 + 7919 * c), HEALTHY], [withNoise(faulty[c], decibels, 9e7 + 104729 * c), FAULTY]];
      panel(title, data.time, band.map((edge) => edge[c]), lines, c === data.channels.length - 1);
    });
  };

  const offerFaults = () => offer(fault, Object.keys(systems[system.value].faults));
  offer(system, Object.keys(systems));
  offerFaults();
  system.addEventListener("input", offerFaults);
  bar.addEventListener("input", draw);
  addEventListener("resize", draw);
  draw();
}
