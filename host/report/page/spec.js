// Turns a chart, as host/report/chart.hpp describes it, into a Vega specification.
// Text reaches Vega only as data or as the value of a signal, so none of it is ever parsed.

const constants = (values) => Object.fromEntries(Object.entries(values).map(([key, value]) => [key, { value }]));
const onX = (field) => ({ scale: "x", field });
const onY = (field) => ({ scale: "y", field });
const panelWidth = { field: { group: "width" } };
const panelHeight = { field: { group: "height" } };
const isDefined = { signal: "datum.x !== null && datum.y !== null" };

// For each kind of layer: Vega's mark, its symbol in the legend, and where it goes.
const kinds = {
  line: ["line", "stroke", { x: onX("x"), y: onY("y"), defined: isDefined }],
  band: ["area", "square", { x: onX("x"), y: onY("y"), y2: onY("y2"), defined: isDefined }],
  box: ["rect", "square", { x: onX("x"), x2: onX("x2"), y: onY("y"), y2: onY("y2") }],
  point: ["symbol", "circle", { x: onX("x"), y: onY("y") }],
  segment: ["rule", "stroke", { x: onX("x"), x2: onX("x2"), y: onY("y"), y2: onY("y2") }],
  vertical: ["rule", "stroke", { x: onX("x"), y: { value: 0 }, y2: panelHeight }],
  horizontal: ["rule", "stroke", { y: onY("y"), x: { value: 0 }, x2: panelWidth }],
  tick: ["rule", "stroke", { x: onX("x"), y: { ...panelHeight, offset: -7 }, y2: panelHeight }],
  text: [
    "text",
    "circle",
    {
      x: onX("x"),
      y: { ...onY("y"), offset: -6 },
      text: { field: "text" },
      align: { signal: "scale('x', datum.x) > 0.85 * range('x')[1] ? 'right' : 'left'" },
    },
  ],
};

function paint(layer) {
  const { colour, opacity = 1, width = 1, dash = [], size = 30, shape = "circle" } = styles[layer.style];
  return kinds[layer.mark][1] === "stroke"
    ? { stroke: colour, strokeOpacity: opacity, strokeWidth: width, strokeDash: dash }
    : { fill: colour, fillOpacity: opacity, size, shape };
}

function rowsOf(layer) {
  const columns = ["x", "y", "x2", "y2", "text"].filter((column) => layer[column]);
  const rows = layer[columns[0]].map((_, i) => Object.fromEntries(columns.map((key) => [key, layer[key][i]])));
  if (layer.mark === "line" || layer.mark === "band") return rows;
  return rows.filter((row) => columns.every((key) => row[key] !== null));
}

// Overlapping parts of one path do not darken each other, so the runs of a faint line are separate marks.
function faintLines(mark, name) {
  const facet = { name: `${name}_run`, data: name, groupby: "run" };
  return { type: "group", from: { facet }, marks: [{ ...mark, from: { data: facet.name } }] };
}

function layerMark(layer, name, data) {
  const [type, , place] = kinds[layer.mark];
  const values = rowsOf(layer);
  data.push({ name, values });
  const tooltip = layer.text ? { tooltip: { field: "text" } } : {};
  const enter = { ...place, ...constants(paint(layer)), ...tooltip };
  const mark = { type, from: { data: name }, interactive: Boolean(layer.text), aria: false, encode: { enter } };
  if (layer.mark !== "line" || !(styles[layer.style].opacity < 0.5)) return mark;
  let run = 0;
  for (const row of values) row.run = run += row.x === null;
  return faintLines(mark, name);
}

function numberTicks(axis, length, isX) {
  const [low, high] = axis.range;
  const largest = Math.max(Math.abs(low), Math.abs(high));
  const tickCount = Math.max(3, Math.round(length / (isX ? 65 : 42)));
  const ticks = { tickCount, labelOverlap: true, labelSeparation: 4, labels: axis.ticks !== "unlabelled" };
  if (axis.ticks === "integers" && high - low < tickCount) {
    const values = [];
    for (let step = 0; step <= Math.floor(high) - Math.ceil(low); ++step) values.push(Math.ceil(low) + step);
    return { ...ticks, values, format: "d" };
  }
  const isExtreme = largest < 1e-3 || (largest >= 1e6 && high - low > largest / 1000);
  return isExtreme ? { ...ticks, format: "~e" } : ticks;
}

function categoryTicks(axis, length, isX, path) {
  const longest = Math.max(...axis.labels.map((label) => label.length));
  const isCrowded = isX && 6.5 * longest > length / axis.labels.length;
  return {
    values: axis.labels.map((_, i) => i),
    encode: { labels: { update: { text: { signal: `${path}.labels[datum.value]` } } } },
    ...(isCrowded && { labelAngle: -35, labelAlign: "right" }),
    ...(!isX && { domain: false, ticks: false, labelPadding: 6 }),
  };
}

function axisOf(panel, scale, index) {
  const axis = panel[scale];
  const isX = scale === "x";
  const length = isX ? panel.width : panel.height;
  const path = `panels[${index}].${scale}`;
  return {
    scale,
    orient: isX ? "bottom" : "left",
    titleLimit: Math.max(length, 140),
    ...(axis.title && { title: { signal: `${path}.title` } }),
    ...(axis.labels ? categoryTicks(axis, length, isX, path) : numberTicks(axis, length, isX)),
  };
}

function panelMark(panel, index, data) {
  const size = { enter: constants({ width: panel.width, height: panel.height }) };
  if (panel.layers.length === 0) return { type: "group", encode: size };
  const scale = (name, range) => ({ name, type: "linear", domain: panel[name].range, range, zero: false });
  const marks = panel.layers.map((layer, i) => layerMark(layer, `layer_${index}_${i}`, data));
  const text = (key) => ({ signal: `panels[${index}].${key}` });
  const subtitle = panel.subtitle && { subtitle: text("subtitle") };
  return {
    type: "group",
    encode: size,
    ...(panel.title && { title: { text: text("title"), limit: panel.width + 30, ...subtitle } }),
    // Categories read from the top down.
    scales: [scale("x", [0, panel.width]), scale("y", panel.y.labels ? [0, panel.height] : [panel.height, 0])],
    axes: ["x", "y"].filter((name) => panel[name].ticks !== "none").map((name) => axisOf(panel, name, index)),
    marks: [{ type: "group", encode: { enter: { ...size.enter, clip: { value: true } } }, marks }],
  };
}

// Faint marks add up in a plot, so alone in the legend they need more colour.
function legendKey(layer) {
  const { colour, opacity = 1, width = 1, dash = [], shape = "circle" } = styles[layer.style];
  const symbol = width > 5 ? "square" : kinds[layer.mark][1];
  const isLine = symbol === "stroke";
  return {
    text: layer.legend,
    shape: layer.mark === "tick" ? "M0,-0.6V0.6" : symbol === "circle" ? shape : symbol,
    size: { stroke: 330, square: 150, circle: 70 }[symbol],
    fill: isLine ? null : colour,
    stroke: isLine ? colour : null,
    strokeDash: dash,
    opacity: symbol === "square" ? opacity : Math.max(opacity, 0.7),
  };
}

// Returns one key for each legend text, however many panels have it.
function legendKeys(chart) {
  const layers = chart.panels.flatMap((panel) => panel.layers).filter((layer) => layer.legend);
  return [...new Map(layers.map((layer) => [layer.legend, legendKey(layer)])).values()];
}

function legendOf(keys) {
  const fromKey = (name) => [name, { signal: `keys[datum.value].${name}` }];
  const looks = ["shape", "fill", "stroke", "strokeDash", "opacity"];
  return {
    size: "keys",
    orient: "top",
    direction: "horizontal",
    columns: keys.some((key) => key.text.length > 34) ? 3 : 6,
    columnPadding: 18,
    offset: 12,
    symbolStrokeWidth: 2,
    clipHeight: 16,
    encode: {
      symbols: { update: Object.fromEntries(looks.map(fromKey)) },
      labels: { update: Object.fromEntries([fromKey("text")]) },
    },
  };
}

function specOf(chart) {
  const data = [];
  const keys = legendKeys(chart);
  const marks = chart.panels.map((panel, index) => panelMark(panel, index, data));
  const padding = { row: chart.gap, column: chart.gap };
  return {
    background: "white",
    padding: 8,
    signals: [
      { name: "panels", value: chart.panels.map(({ title, subtitle, x, y }) => ({ title, subtitle, x, y })) },
      { name: "keys", value: keys },
    ],
    data,
    scales: [{ name: "keys", type: "ordinal", domain: keys.map((_, i) => i), range: keys.map((key) => key.size) }],
    legends: keys.length > 0 ? [legendOf(keys)] : [],
    marks: [{ type: "group", layout: { columns: chart.columns, padding, bounds: "full", align: "each" }, marks }],
  };
}
