// Draws each scene of balls_3d. Without perspective, a ball is a circle from every side.
for (const box of document.querySelectorAll("[data-hfd-balls]")) {
  const { layers, labels } = JSON.parse(box.dataset.hfdBalls);
  delete box.dataset.hfdBalls;
  box.replaceChildren();
  const canvas = Object.assign(document.createElement("canvas"), { width: 1400, height: 1000, tabIndex: 0 });
  canvas.style.cssText = "width:100%;max-width:700px;display:block;background:#fff;cursor:grab;touch-action:none";
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", "Self, detectors and faults in three dimensions. Drag, or use the arrow keys, to turn.");
  const pen = canvas.getContext("2d");
  const SCALE = 420;
  let yaw = 0.6, tilt = 0.35;

  // From the unit cube to the canvas: across, down, and toward the reader.
  const project = (point) => {
    const [x, y, z] = point.map((value) => value - 0.5);
    const across = x * Math.cos(yaw) + y * Math.sin(yaw);
    const toward = x * Math.sin(yaw) - y * Math.cos(yaw);
    const up = z * Math.cos(tilt) - toward * Math.sin(tilt);
    return [700 + SCALE * across, 500 - SCALE * up, toward * Math.cos(tilt) + z * Math.sin(tilt)];
  };

  const draw = () => {
    pen.clearRect(0, 0, canvas.width, canvas.height);
    const shown = layers.filter((layer) => layer.toggle.checked);
    const balls = shown.flatMap((layer) => layer.balls.map((ball) => [...project(ball), ball[3], layer]));
    for (const [x, y, , radius, layer] of balls.sort((a, b) => a[2] - b[2])) {
      pen.beginPath();
      pen.arc(x, y, SCALE * radius, 0, 2 * Math.PI);
      pen.fillStyle = pen.strokeStyle = layer.color;
      pen.globalAlpha = layer.alpha;
      pen.fill();
      pen.globalAlpha = 0.5;
      pen.stroke();
    }
    Object.assign(pen, { globalAlpha: 1, strokeStyle: "#555", fillStyle: "#222", font: "28px sans-serif", textAlign: "center" });
    labels.forEach((label, axis) => {
      const unit = [0, 1, 2].map((other) => Number(other === axis));
      for (let corner = 0; corner < 8; corner++) {
        const from = [0, 1, 2].map((other) => (corner >> other) & 1);
        if (from[axis]) continue;
        pen.beginPath();
        pen.moveTo(...project(from).slice(0, 2));
        pen.lineTo(...project(from.map((value, other) => value + unit[other])).slice(0, 2));
        pen.stroke();
      }
      pen.fillText(label, ...project(unit.map((value) => 1.25 * value - 0.07)).slice(0, 2));
    });
  };

  const turn = (right, down) => {
    yaw -= right;
    tilt = Math.max(-1.5, Math.min(tilt + down, 1.5));
    draw();
  };
  canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
  canvas.onpointermove = (event) => event.buttons && turn(event.movementX / 150, event.movementY / 150);
  canvas.onkeydown = (event) => {
    const step = { ArrowLeft: [-0.1, 0], ArrowRight: [0.1, 0], ArrowUp: [0, -0.1], ArrowDown: [0, 0.1] }[event.key];
    if (!step) return;
    turn(...step);
    event.preventDefault();
    event.stopPropagation(); // the book turns its pages with these keys
  };
  for (const layer of layers) {
    const label = document.createElement("label");
    layer.toggle = Object.assign(document.createElement("input"), { type: "checkbox", checked: true, onchange: draw });
    layer.toggle.style.accentColor = layer.color;
    label.style.marginRight = "1.5em";
    label.append(layer.toggle, ` ${layer.name}`);
    box.append(label);
  }
  box.append(canvas);
  draw();
}
