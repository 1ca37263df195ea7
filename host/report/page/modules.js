// Loads Vega's modules, which are in the CommonJS format.
const modules = new Map();

function moduleNamed(name) {
  // The module vega-selections is stored under the name vega-selection.
  return modules.get(name === "vega-selections" ? "vega-selection" : name);
}

function addModule(name, source) {
  modules.set(name, {});
  source(modules.get(name), {}, moduleNamed);
}
