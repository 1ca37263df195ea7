// Draws each figure from the chart inside it. The body's `data-state` says when all have been tried.
Object.assign(
  moduleNamed("vega-dataflow").transforms,
  ...["vega-transforms", "vega-view-transforms", "vega-encode"].map(moduleNamed),
);

async function drawFigure(figure) {
  const chart = JSON.parse(figure.querySelector("script").textContent);
  // Expressions are interpreted, because the page's security policy forbids `eval`.
  const runtime = moduleNamed("vega-parser").parse(specOf(chart), config, { ast: true });
  const view = new (moduleNamed("vega-view").View)(runtime, {
    container: figure.querySelector(".plot"),
    expr: moduleNamed("vega-interpreter").expressionInterpreter,
    logLevel: moduleNamed("vega-util").Warn,
    renderer: "svg",
  });
  await view.runAsync();
  addSaveButtons(figure, view);
}

// Takes the figure nearest to the viewport, since the reader may have jumped far down the page.
function takeNext(figures) {
  const distances = figures.map((figure) => Math.abs(figure.getBoundingClientRect().top));
  return figures.splice(distances.indexOf(Math.min(...distances)), 1)[0];
}

async function drawAll() {
  const figures = [...document.querySelectorAll("figure")];
  while (figures.length > 0) {
    const figure = takeNext(figures);
    try {
      await drawFigure(figure);
    } catch (error) {
      console.error(error);
      figure.querySelector(".plot").textContent = `This plot could not be drawn: ${error.message}`;
    }
    // Lets the browser paint. Unlike a timer, a message is not delayed in a background tab.
    await new Promise((resolve) => {
      const channel = new MessageChannel();
      channel.port1.onmessage = resolve;
      channel.port2.postMessage(null);
    });
  }
  document.body.dataset.state = "drawn";
}

drawAll();
